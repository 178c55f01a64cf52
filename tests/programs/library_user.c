/* Uses each function of spvguard.h, with good and bad arguments, and prints a line for each result.
 * Its arguments are the files of a module with two tiles in shared memory, and of a vertex and a fragment shader. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <spvguard.h>

static spvguard_stage stage_from(const char *path, uint32_t kind, char *room) {
    spvguard_stage stage;
    FILE *file = fopen(path, "rb");
    memset(&stage, 0, sizeof stage);
    stage.stage = kind;
    stage.code = room;
    stage.code_size = fread(room, 1, 4000, file);
    fclose(file);
    return stage;
}

static void show(const char *name, spvguard_result *result) {
    printf("%s\t%d\t%.*s\t%s\n", name, result->status, (int)strcspn(result->text, "\n"), result->text, result->json);
    spvguard_result_free(result);
}

static void show_refusal(const char *name, const char *device, int where) {
    spvguard_result *why;
    if (spvguard_checker_new(device, where, NULL) || spvguard_checker_new(device, where, &why)) exit(1);
    show(name, why);
}

int main(int argc, char **argv) {
    static char rooms[3][4096];
    if (argc != 4) return 2;
    show_refusal("unknown device", "voodoo", SPVGUARD_IN_PROCESS);
    show_refusal("broken profile", " {", SPVGUARD_IN_PROCESS);
    show_refusal("not text", "\xff", SPVGUARD_IN_PROCESS);
    show_refusal("unknown place", NULL, 7);
    spvguard_checker_free(NULL);
    spvguard_result_free(NULL);

    spvguard_checker *checker = spvguard_checker_new("amd-rx-5700", SPVGUARD_IN_PROCESS, NULL);
    spvguard_stage tiles = stage_from(argv[1], 0x20, rooms[0] + 1);
    show("setting", spvguard_checker_set(checker, "hazards", "all"));
    show("unknown setting", spvguard_checker_set(checker, "mode", "wait"));
    show("misaligned module", spvguard_check_module(checker, tiles.code, tiles.code_size));
    show("cut module", spvguard_check_module(checker, tiles.code, 32));
    show("empty module", spvguard_check_module(checker, tiles.code, 0));
    show("null checker", spvguard_check_module(NULL, tiles.code, tiles.code_size));
    show("null code", spvguard_check_module(checker, NULL, 8));
    show("huge size", spvguard_check_module(checker, tiles.code, SIZE_MAX));
    show("null stage", spvguard_check_stage(checker, NULL));
    show("null pipeline", spvguard_check_pipeline(checker, NULL));

    uint32_t rows = 1000;
    spvguard_constant constant = {0, &rows, sizeof rows};
    tiles.constant_count = 1;
    show("null constants", spvguard_check_stage(checker, &tiles));
    tiles.constants = &constant;
    show("large tiles", spvguard_check_stage(checker, &tiles));
    rows = 8;
    show("small tiles", spvguard_check_stage(checker, &tiles));
    tiles.constant_count = SIZE_MAX;
    show("huge count", spvguard_check_stage(checker, &tiles));

    spvguard_stage stages[2] = {stage_from(argv[2], 0x1, rooms[1]), stage_from(argv[3], 0x10, rooms[2])};
    spvguard_binding uniforms = {0, 0, 6, 1, 0x10};
    spvguard_push_range range = {0x10, 0, 4};
    spvguard_attribute attribute = {0, 100};
    int32_t triangles = 3;
    spvguard_pipeline pipeline = {stages, 2, &uniforms, 1, &range, 1, &attribute, 1, &triangles};
    show("pipeline", spvguard_check_pipeline(checker, &pipeline));
    uniforms.binding = 1;
    show("other binding", spvguard_check_pipeline(checker, &pipeline));
    uniforms.set = UINT32_MAX;
    show("huge set", spvguard_check_pipeline(checker, &pipeline));
    pipeline.stage_count = 0;
    show("no stage", spvguard_check_pipeline(checker, &pipeline));
    spvguard_checker_free(checker);
    return 0;
}
