struct Text { const char *start; int length; };
extern "C" int ok_in_unity_build(Text *text) { return text->length; }
