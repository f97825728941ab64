/* Aborts over something else while other threads queue for a lock. With an argument, through GLib.
 */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

void g_assertion_message_expr(const char *domain, const char *file, int line, const char *function,
                              const char *condition);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    sleep(100);
    return unused;
}

static void load_config(int through_glib)
{
    if (through_glib)
        g_assertion_message_expr(NULL, __FILE__, __LINE__, __func__, "size > 0");
    abort();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, work, argv);
    usleep(100000);
    load_config(argc > 1);
}
