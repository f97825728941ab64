// Ends in the way that its argument names.
#include <cstdlib>
#include <cstring>
#include <exception>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>

#define STEP(name) extern "C" __attribute__((noinline)) void name()

namespace shop
{
struct Tagged {
    virtual ~Tagged() = default;
    long tag = 7;
};

struct QuotaError : Tagged, virtual std::runtime_error {
    QuotaError() : std::runtime_error("tenant 812 is over quota")
    {
    }
};

struct Reworded : std::runtime_error {
    Reworded() : std::runtime_error("never shown")
    {
    }
    const char *what() const noexcept override
    {
        return "a literal of its own";
    }
};

struct Composed : std::exception {
    std::string other = "a member that is not the message";
    std::string text = "composed at run time, and long";
    const char *what() const noexcept override
    {
        return text.c_str();
    }
};

struct Base {
    Base()
    {
        Base *volatile self = this;
        self->price();
    }
    virtual void price() = 0;
};

struct Derived : Base {
    void price() override
    {
    }
};
} // namespace shop

// clang-format off
STEP(standard) { throw std::out_of_range("no item 12"); }
STEP(derived) { throw shop::QuotaError(); }
STEP(reworded) { throw shop::Reworded(); }
STEP(composed) { throw shop::Composed(); }
STEP(no_memory) { throw std::bad_alloc(); }
STEP(number) { throw -42; }
STEP(literal) { throw "plain text"; }
STEP(short_string) { throw std::string("brief"); }
STEP(long_string) { throw std::string("too long for the buffer inside"); }
STEP(unrelated) { throw shop::Tagged(); }
STEP(rethrown) { try { standard(); } catch (...) { throw; } }
STEP(replaced) { try { derived(); } catch (...) { standard(); } }
STEP(from_pointer) { std::rethrow_exception(std::make_exception_ptr(std::range_error("kept"))); }
STEP(forbidden) noexcept { standard(); }
STEP(threaded) { std::thread(standard).join(); }
STEP(own_handler) { std::set_terminate([] { std::abort(); }); standard(); }
STEP(terminated) { try { standard(); } catch (...) {} std::terminate(); }
STEP(terminate_in_catch) { try { standard(); } catch (...) { std::terminate(); } }
STEP(abort_in_catch) { try { standard(); } catch (...) { std::abort(); } }
STEP(unjoined_in_catch) { try { standard(); } catch (...) { std::thread idle(pause); } }
STEP(nothing_to_rethrow) { throw; }
STEP(no_text) { throw std::range_error(""); }
STEP(through_pointer) { void (*volatile call)() = [] { standard(); }; call(); }
STEP(pure) { shop::Derived derived; }

struct { int balance; std::mutex guard; } account;
STEP(relock) { account.guard.lock(); std::thread([] { usleep(200000); std::abort(); }).detach(); account.guard.lock(); }

#define S(name) {#name, name}
static const struct {
    const char *name;
    void (*run)();
} steps[] = {
    S(standard), S(derived), S(reworded), S(composed), S(no_memory), S(number), S(literal),
    S(unrelated), S(rethrown), S(replaced), S(from_pointer), S(forbidden), S(threaded),
    S(own_handler), S(terminated), S(abort_in_catch), S(pure), S(relock), S(short_string),
    S(long_string), S(unjoined_in_catch), S(nothing_to_rethrow), S(no_text), S(through_pointer),
    S(terminate_in_catch),
};
// clang-format on

int main(int argc, char **argv)
{
    for (const auto &step : steps)
        if (std::strcmp(argv[argc - 1], step.name) == 0)
            step.run();
    return 1;
}
