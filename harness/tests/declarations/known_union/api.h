/* The known fault with unions leaves the other parameters of a function checked. */
union Word { int a; unsigned b; };

union Word works_excused(union Word w, long long n);
union Word bad_narrow(union Word w, long long n);
union Word bad_float(union Word w, long long n);
union Word bad_extra(union Word w, long long n);
