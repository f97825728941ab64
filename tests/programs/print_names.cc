// Names of every scope, several of them spelled alike. With OTHER_UNIT defined it is a second file,
// and with LIBRARY a shared library.
#include <cstdlib>

#if defined(LIBRARY)
int library_counter = 50; // the executable has its own copy of this one
int library_only = 51;
thread_local int library_thread_local = 52;
static int library_static = 53;
struct LibraryType {
    int first, second;
} library_object = {54, 55};

int library_touch()
{
    library_thread_local++;
    return library_counter + library_static++;
}
#elif defined(OTHER_UNIT)
static volatile int twin = 41;
static volatile int only_other = 42;
int table[3] = {43, 44, 45};
int shadowed = 46;

int other_touch()
{
    return twin++ + only_other++ + table[2]++ + shadowed++;
}
#else
extern int library_counter, table[];
int library_touch();
int other_touch();

static volatile int twin = 1;
volatile int depth = 2;
thread_local volatile int requests = 3;
enum Colour { RED = 4, GREEN };
enum class State : short { Idle = -6, Busy = 7 };
volatile Colour colour = GREEN;
volatile State state = State::Idle;
using Count = unsigned short;
volatile Count count = 8;

namespace
{
volatile int unnamed = 9;
}

namespace tools
{
volatile int used = 10;
}
using namespace tools;

static __attribute__((noinline)) int counted()
{
    static volatile int calls = 11;
    return calls;
}

namespace shop
{
volatile int depth = 12;

namespace stock
{
volatile int depth = 13;
}

struct Base {
    static volatile int instances;
    int inherited = 14, both = 15;
};
volatile int Base::instances = 16;

template <typename T> struct Box {
    static volatile T held;
    T own;
};
template <typename T> volatile T Box<T>::held = sizeof(T);
Box<unsigned long> box;

struct Cart : Base {
    static const int LIMIT = 17;
    enum Mode { FAST = 18 } mode = FAST;
    int member = 19, both = 20, argument = 21;

    __attribute__((noinline)) int checkout(int argument)
    {
        static volatile int attempts = 22;
        volatile int shadowed = 23;
        {
            volatile int shadowed = 24; // NOLINT(clang-diagnostic-shadow)
            struct Local {
                short pair[2];
            };
            volatile Local local = {{25, 26}};
            *reinterpret_cast<volatile int *>(8) = shadowed + local.pair[0];
        }
        return shadowed + argument + attempts + member + depth + stock::depth + instances + LIMIT +
               Box<unsigned long>::held + Box<char>::held + ::depth + twin + requests + unnamed +
               used + colour + static_cast<int>(state) + count + table[1] + box.own;
    }
};
} // namespace shop

int main(int argc, char **)
{
    library_counter += 100;
    library_touch();
    other_touch();
    counted();
    auto *volatile cart = new shop::Cart;
    volatile int result = cart->checkout(26 + argc);
    return result + cart->checkout(argc);
}
#endif
