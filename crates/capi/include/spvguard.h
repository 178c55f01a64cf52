/* spvguard's verdict on SPIR-V, for a named GPU and with no Vulkan device.
 *
 * Make a checker, hand it modules, stages or pipelines, and free each result. A bad argument gives a result with
 * SPVGUARD_NOT_CHECKED and the reason. No pointer is kept after a call. Threads may share a checker, and then take turns.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef SPVGUARD_H
#define SPVGUARD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spvguard_checker spvguard_checker;

/* The exit codes of `spvguard check`. */
enum {
    SPVGUARD_PASSED = 0,     /* There may be warnings. */
    SPVGUARD_FAULTY = 1,     /* There is an error. */
    SPVGUARD_NOT_CHECKED = 2 /* There is no error, but something could not be judged, or an argument was bad. */
};

/* Only the library makes these, so a later release may add members. */
typedef struct spvguard_result {
    int status;
    const char *text; /* The findings as the program prints them, or what was wrong with an argument. UTF-8, never null. */
    const char *json; /* An array of the findings, as in `spvguard check --format json`. Never null. */
} spvguard_result;

/* Where SPIRV-Tools runs. A few modules crash it, which only a worker process contains. */
enum {
    SPVGUARD_WORKERS_IF_FOUND = 0, /* In workers where the spvguard program of this release is in ../bin or on PATH. */
    SPVGUARD_WORKERS = 1,          /* The same, and a failure where it is not. */
    SPVGUARD_IN_PROCESS = 2
};

/* A specialization constant. */
typedef struct spvguard_constant {
    uint32_t id;
    const void *value;
    size_t size;
} spvguard_constant;

/* Start from zeros. Only the first three members are needed. */
typedef struct spvguard_stage {
    uint32_t stage; /* VkShaderStageFlagBits */
    const void *code;
    size_t code_size;        /* In bytes. */
    const char *entry_point; /* Null for "main". */
    const spvguard_constant *constants;
    size_t constant_count;
    uint32_t flags;                  /* VkPipelineShaderStageCreateFlags */
    uint32_t required_subgroup_size; /* 0 for none. */
} spvguard_stage;

typedef struct spvguard_binding {
    uint32_t set; /* Up to 1023. */
    uint32_t binding;
    int32_t type; /* VkDescriptorType */
    uint32_t count;
    uint32_t stages; /* VkShaderStageFlags */
} spvguard_binding;

typedef struct spvguard_push_range {
    uint32_t stages; /* VkShaderStageFlags */
    uint32_t offset;
    uint32_t size;
} spvguard_push_range;

typedef struct spvguard_attribute {
    uint32_t location;
    int32_t format; /* VkFormat */
} spvguard_attribute;

/* Start from zeros. The layout is checked if it has a binding or a range, and the vertex input if it has an attribute. */
typedef struct spvguard_pipeline {
    const spvguard_stage *stages;
    size_t stage_count;
    const spvguard_binding *bindings;
    size_t binding_count;
    const spvguard_push_range *push_ranges;
    size_t push_range_count;
    const spvguard_attribute *attributes;
    size_t attribute_count;
    const int32_t *topology; /* A VkPrimitiveTopology, or null. */
} spvguard_pipeline;

/* `device` is a name from `spvguard targets`, the path of a Vulkan Profiles JSON file, or such JSON itself, in UTF-8.
 * Null is the default device of `spvguard check`.
 * A failure gives null. Unless `why` is null, `*why` is then a result with the reason, and otherwise null. */
spvguard_checker *spvguard_checker_new(const char *device, int where, spvguard_result **why);

/* Sets "hazards", "targets" or "ignore" for the later checks. `value` is as for the layer's setting of that name.
 * The result has SPVGUARD_PASSED, or SPVGUARD_NOT_CHECKED and the reason. */
spvguard_result *spvguard_checker_set(spvguard_checker *checker, const char *name, const char *value);

/* Checks a module and each of its entry points. `code` need not be aligned. No check returns null. */
spvguard_result *spvguard_check_module(spvguard_checker *checker, const void *code, size_t code_size);

/* Checks a module, and one entry point with its specialization. */
spvguard_result *spvguard_check_stage(spvguard_checker *checker, const spvguard_stage *stage);

/* Checks each stage, and holds it against the layout, the state and the stage before it. */
spvguard_result *spvguard_check_pipeline(spvguard_checker *checker, const spvguard_pipeline *pipeline);

/* Both take null. A result outlives its checker. */
void spvguard_result_free(spvguard_result *result);
void spvguard_checker_free(spvguard_checker *checker);

#ifdef __cplusplus
}
#endif

#endif
