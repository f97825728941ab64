// A coroutine that crashes once it is resumed.
#include <coroutine>

int *volatile nowhere;

struct Task {
    struct promise_type {
        int mark = 77;
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

Task work(int number)
{
    int local = number + 1;
    co_await std::suspend_always{};
    *nowhere = local;
}

int main()
{
    Task task = work(4);
    task.handle.resume();
    task.handle.resume();
}
