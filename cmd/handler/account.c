#include "cmd/handler/account.h"

#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { NOBODY = 65534, UNASSIGNED = 65533 };

/* Only the file is read: the name service may be what crashed. */
struct account account_find(uint32_t crashed_uid)
{
    struct account found = {NOBODY, NOBODY, false};
    FILE *file = fopen("/etc/passwd", "re");
    for (struct passwd *user; file && !found.dedicated && (user = fgetpwent(file));) {
        bool dedicated = strcmp(user->pw_name, ACCOUNT_NAME) == 0;
        if ((dedicated || strcmp(user->pw_name, "nobody") == 0) && user->pw_uid && user->pw_gid &&
            user->pw_uid != crashed_uid)
            found = (struct account){user->pw_uid, user->pw_gid, dedicated};
    }
    if (file)
        fclose(file);
    return found.uid == crashed_uid ? (struct account){UNASSIGNED, UNASSIGNED, false} : found;
}

bool account_become(const struct account *account, struct error *error)
{
    uid_t uid = account->uid;
    gid_t gid = account->gid;
    pid_t parent = getppid();
    if (geteuid() == 0 &&
        (setgroups(0, NULL) != 0 || setresgid(gid, gid, gid) != 0 || setresuid(uid, uid, uid) != 0))
        return error_set_errno(error, "cannot become user %u", uid);
    /* A change of user resets the last two, so they come after it. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0)
        return error_set_errno(error, "cannot give up privileges");
    return getppid() == parent || error_set(error, ERROR_IO, "the collector has gone");
}
