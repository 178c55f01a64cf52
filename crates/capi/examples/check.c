/* Checks one .spv file, prints its findings, and exits as `spvguard check` does.
 *
 *     cc check.c $(pkg-config --cflags --libs spvguard) -o check
 *     ./check shader.spv [DEVICE]
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <spvguard.h>

/* Null on failure. Reading stops once the code is larger than the 64 MiB that spvguard takes. */
static char *read_file(const char *path, size_t *size) {
    const size_t room = ((size_t)64 << 20) + 4;
    FILE *file = fopen(path, "rb");
    char *bytes = file ? (char *)malloc(room) : NULL;
    if (bytes) {
        *size = fread(bytes, 1, room, file);
        if (ferror(file)) {
            free(bytes);
            bytes = NULL;
        }
    }
    if (file) fclose(file);
    return bytes;
}

/* Another kind of file is a mistake of the caller's, not a faulty shader. */
static int is_spirv(const char *bytes, size_t size) {
    return size >= 4 && (!memcmp(bytes, "\x03\x02\x23\x07", 4) || !memcmp(bytes, "\x07\x23\x02\x03", 4));
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        fputs("usage: check FILE.spv [DEVICE]\n", stderr);
        return SPVGUARD_NOT_CHECKED;
    }
    size_t size = 0;
    char *code = read_file(argv[1], &size);
    if (!code || !is_spirv(code, size)) {
        fputs(code ? "check: the file is no SPIR-V module\n" : "check: the file cannot be read\n", stderr);
        free(code);
        return SPVGUARD_NOT_CHECKED;
    }

    spvguard_result *result;
    spvguard_checker *checker = spvguard_checker_new(argc == 3 ? argv[2] : NULL, SPVGUARD_WORKERS_IF_FOUND, &result);
    if (checker) result = spvguard_check_module(checker, code, size);
    fputs(result->text, checker ? stdout : stderr);

    int status = result->status;
    spvguard_result_free(result);
    spvguard_checker_free(checker);
    free(code);
    return status;
}
