typedef void (*Hook)(int code);

void odd_through_wrapper(Hook hook);
void ok_through_wrapper(Hook hook);
void odd_from_property(Hook hook);
void odd_from_either_branch(Hook hook, int flags);
void odd_as_address(Hook hook);
void ok_as_address(Hook hook);
void odd_marked_instance(Hook hook);
void odd_of_the_framework(Hook hook);
void ok_beside_a_managed_use(Hook hook, void *user);
void odd_through_override(Hook hook);
void ok_null(Hook hook);
void odd_count_on_another_platform(int id);
