extern "C" {
#include "wrapper.h"
}
namespace n {}
float bad_in_cpp() { return 0; }
