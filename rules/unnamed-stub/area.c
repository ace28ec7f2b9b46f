int area(long long side) { return side * side; }
