// Preloaded, it copies whatever is synced below the folder $DISK, which then holds what a hard reset would leave.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int keep(const char *path, size_t length) {
    char copy[8192], draft[8192];
    snprintf(copy, sizeof copy, "%s%s", getenv("DISK"), path);
    snprintf(draft, sizeof draft, "%s/draft-%d", getenv("DISK"), gettid());
    for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(copy, 0777);
    }
    int from = open(path, O_RDONLY), to = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (sendfile(to, from, NULL, length) >= 0) rename(draft, copy);
    close(from);
    close(to);
    return 0;
}

int fdatasync(int file) {
    char link[64], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) < 0 ? -1 : keep(path, 1 << 30);
}

// For a mapping from the start of its file.
int msync(void *start, size_t length, int flags) {
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = 0;
        if (strtoull(line, NULL, 16) == (size_t)start) keep(strchr(line, '/'), length);
    }
    return fclose(maps);
}
