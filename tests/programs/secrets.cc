// secrets HOW SECRET: keeps the secret in every kind of place, and dies in that way.
#include <array>
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct Login {
    int attempts;
    char password[40];
    std::string token;
};

struct Refusal : std::runtime_error {
    explicit Refusal(const std::string &why) : std::runtime_error(why), copy(why)
    {
    }
    std::string copy;
};

static void die(const std::string &how, const char *secret, const uint8_t *bytes)
{
    if (how == "throw")
        throw Refusal(secret);
    if (how == "throw_literal")
        throw std::runtime_error("Zq7literalKey");
    if (how == "write_literal")
        *const_cast<volatile char *>("Zq7literalKey") = 0;
    assert(how != "assert");
    if (how == "overflow") {
        char *block = static_cast<char *>(malloc(2008)), *next = static_cast<char *>(malloc(2000));
        for (size_t i = 0; i < 2030; i++)
            block[i] = secret[i % strlen(secret)];
        free(next);
    }
    Login *wild;
    memcpy(&wild, secret, sizeof(void *));
    wild->attempts = *bytes;
}

int main(int, char **argv)
{
    const char *secret = argv[2], *literal = "Zq7literalKey";
    Login login = {4242, "", secret};
    strncpy(login.password, secret, sizeof login.password - 1);
    std::vector<uint8_t> packet(login.token.begin(), login.token.end());
    std::vector<char> letters(packet.begin(), packet.end());
    std::array<std::byte, 12> key;
    uint8_t binary[12] = {1};
    memcpy(key.data(), secret, key.size());
    memcpy(binary + 1, secret, sizeof binary - 1);
    std::wstring wide(packet.begin(), packet.end());
    std::vector<int32_t> runes(packet.begin(), packet.end());
    std::string_view view = login.token;
    std::map<std::string, std::vector<int>> scores = {{secret, {7, 8}}};
    auto shared = std::make_shared<std::string>(secret);
    die(argv[1], secret, binary);
    return *literal + view[0];
}
