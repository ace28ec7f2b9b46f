/* Flags reach clang, and a finding points into the file that was included. */
#include <stdio.h>
#include <key.h>

int ok_close(FILE *);
