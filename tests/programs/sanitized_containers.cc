/* Under HWASan, containers whose every pointer has a tag, even those to themselves. */
#include <list>
#include <map>
#include <string>
#include <vector>

int main(int argc, char **)
{
    std::string small = "short", large = "too long for the string's own buffer";
    std::vector<int> numbers = {1, 2, 3, 4};
    std::list<int> chain = {5, 6};
    std::map<int, int> squares = {{2, 4}, {3, 9}};
    return numbers.data()[3 + argc];
}
