// Objects that are reached through a base class.
#include <cstdlib>
#include <memory>
#include <new>
#include <stdexcept>
#include <vector>

namespace shop
{
struct Job {
    virtual ~Job() = default;
    int id = 1;
};
struct Logged {
    virtual void log()
    {
    }
    int level = 2;
};
struct Upload : Job, Logged {
    int tries = 3;
};
struct Quiet : Logged { // no virtual function of its own leads to it
    int muted = 4;
};
struct Left : virtual Job {
    int left = 5;
};
struct Right : virtual Job {
    int right = 6;
};
struct Diamond : Left, Right {
    int own = 7;
};
template <typename T, unsigned N> struct Batch : Job {
    T count = N;
};
struct Refused : std::runtime_error {
    Refused() : std::runtime_error("refused")
    {
    }
    int code = 403;
};
} // namespace shop

namespace
{
struct Private : shop::Job {
    int hidden = 8;
};
} // namespace

volatile long sink;

__attribute__((noinline)) void run(shop::Job *first, shop::Logged *second, shop::Job &referred)
{
    using namespace shop;
    struct Local : Job {
        int local = 9;
    };
    Job *volatile plain = new Job, *volatile shared_base = new Diamond,
                  *volatile batch = new Batch<unsigned long, 10>, *volatile unnamed = new Private,
                  *volatile local = new Local,
                  *volatile stranger = reinterpret_cast<Job *>(new Quiet);
    Logged *volatile quiet = new Quiet;
    std::exception *volatile error = new Refused;
    std::unique_ptr<Job> unique(new Upload);
    std::shared_ptr<Logged> shared = std::make_shared<Upload>();
    std::vector<Job *> jobs = {new Private, new Job};
    static long forged_table[4], forged_object[4] = {reinterpret_cast<long>(forged_table + 2), 11};
    Job *volatile forged = reinterpret_cast<Job *>(forged_object);
    // The second base alone, in memory that does not hold the rest of its object.
    static long torn_object[8] = {0, 0, 0, 0, *reinterpret_cast<long *>(second)};
    Logged *volatile torn = reinterpret_cast<Logged *>(torn_object + 4);
    *reinterpret_cast<volatile int *>(sink) = 0;
    sink = first->id + second->level + referred.id + plain->id + shared_base->id + batch->id +
           unnamed->id + local->id + stranger->id + quiet->level + !error + forged->id +
           torn->level;
}

int main()
{
    auto *upload = new shop::Upload;
    run(upload, upload, *upload);
}
