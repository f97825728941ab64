// Instantiates a member template of std::string, so that clang defines the class but not its parts.
#include <string>

int main()
{
    std::string brief = "bob";
    std::string filled(20, 'x');
    *(volatile int *)8 = 1;
}
