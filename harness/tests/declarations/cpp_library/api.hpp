// The standard library's headers are found, and its types are measured like any others.
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

struct Document {
    std::string title;
    std::vector<std::uint8_t> bytes;
    std::int64_t stamp;
};

std::size_t ok_length(const std::string &text);
void ok_save(const Document *document);
std::string skipped_title(const Document &document);
void bad_adopt(std::unique_ptr<Document> document);
