// An uncaught exception with members. A macro chooses which.
#include <stdexcept>

struct OverQuota : std::runtime_error {
    OverQuota() : std::runtime_error("over quota")
    {
    }
    int used = 120;
    const char *account = "acme";
};

struct Plain {
    int code;
};

int main() // NOLINT(bugprone-exception-escape)
{
#if defined(PLAIN)
    Plain plain = {7}; // gcc describes no type that only a `throw` uses
    throw plain;
#elif defined(NESTED)
    std::throw_with_nested(OverQuota());
#else
    throw OverQuota();
#endif
}
