void odd_hook(double code) {}
