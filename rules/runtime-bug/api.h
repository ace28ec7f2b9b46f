void odd_set(unsigned long long flags);
void ok_set(unsigned long long flags);
