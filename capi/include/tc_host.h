/* The C interface to tc: load kernels, compile them for a device, and launch them.
 *
 * A function that can fail returns NULL on success, and otherwise an error, which the caller
 * frees; it then leaves NULL in its `out`. Objects may be freed in any order, and freeing NULL does
 * nothing. Strings are UTF-8; one that an object returns lives as long as that object. Sizes and
 * offsets of memory are in bytes.
 *
 * Any thread may use any object, and several may at once, except that nobody else may use memory
 * or a buffer while it is being written. */

#ifndef TC_HOST_H
#define TC_HOST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases only add functions and constants, and raise this number when they do. */
#define TC_HOST_VERSION 3
uint32_t tc_host_version(void);

/* Errors */

typedef struct tc_error tc_error;

/* Such as "TC-E5001". A code never changes its meaning. */
const char *tc_error_code(const tc_error *error);
/* The whole report, with its place in the source and a hint. */
const char *tc_error_text(const tc_error *error);
void tc_error_free(tc_error *error);

/* Devices */

typedef struct tc_device tc_device;

/* A limit is 0 if the device sets none. */
typedef struct {
    const char *description; /* the hardware and its driver, in a few words */
    uint32_t is_gpu;
    uint32_t has_f64;
    uint32_t has_f16; /* arithmetic; every device stores and converts half floats */
    uint32_t has_strict_fp;
    uint64_t max_group_size; /* in work-items; a kernel may allow fewer */
    uint64_t max_local_bytes;
    uint64_t max_buffer_bytes;
} tc_device_info;

/* The name of this machine's device number `index`, or NULL past the last. */
const char *tc_device_name_at(size_t index);
/* `name` is such as "cpu" or "cuda:0". NULL means $TC_DEVICE, else the first GPU, else the CPU. */
tc_error *tc_device_open(const char *name, tc_device **out);
const char *tc_device_name(const tc_device *device);
const tc_device_info *tc_device_describe(const tc_device *device);
/* Warning number `index` about a GPU that was passed over for this device because something failed,
 * or NULL past the last. It belongs to the device. The library prints nothing, so show these. */
const tc_error *tc_device_warning(const tc_device *device, size_t index);
/* Waits for all launches, and reports a check that failed in one. */
tc_error *tc_device_wait(const tc_device *device);
void tc_device_free(tc_device *device);

/* Modules */

typedef struct tc_module tc_module;

typedef struct {
    const void *address;
    size_t size;
} tc_bytes;

/* A running Java program, which has a kernel's classes and the arguments of one call of it.
 *
 * A path leads to a value. It starts with the number of an argument, among which `this` is the
 * first, or with a static field. Each further step is a field with the class that declares it, after
 * a semicolon: "1;a/b/Scene.camera;a/b/Camera.fov".
 *
 * The functions are called while the module is being used, on the thread that uses it. What one
 * returns must last until the next is called. A kernel suits all arguments that give the same answers. */
typedef struct {
    void *context;
    /* The class file of a class such as "a/b/Outer$Inner". Its address is NULL if there is none. */
    tc_bytes (*class_file)(void *context, const char *class_name);
    /* The class of an object, such as "a/b/Camera" or "[F", or NULL for null. */
    const char *(*class_at)(void *context, const char *path);
    /* An integer or an array's length as an int64_t, or any float as the bits of a double. */
    uint64_t (*number_at)(void *context, const char *path);
} tc_jvm;

/* A .class, .ll, .bc or .tcir file; or .java, .c, .cl, .cu or .rs, through its own compiler. */
tc_error *tc_module_from_file(const char *path, tc_module **out);
/* Reads `text` as if it were a file called `name`, such as "blur.cl". */
tc_error *tc_module_from_source(const char *name, const char *text, tc_module **out);
/* Those two, with `count` options for the source's compiler, such as "-DTILE=16" or "-Iinclude".
 * `flags` is 0, or TC_STRICT_FP to keep OpenCL C and CUDA from fusing a * b + c. */
tc_error *tc_module_from_file_with(const char *path, uint32_t flags, const char *const *options,
                                   size_t count, tc_module **out);
tc_error *tc_module_from_source_with(const char *name, const char *text, uint32_t flags,
                                     const char *const *options, size_t count, tc_module **out);
/* A class such as "com.example.Kernels", on a class path as `java` takes it. */
tc_error *tc_module_from_class(const char *class_path, const char *class_name, tc_module **out);
/* Class files in memory. The first has the kernels, and the others are what it uses. */
tc_error *tc_module_from_classes(const tc_bytes *files, size_t count, tc_module **out);
/* A class of a running program. A kernel is compiled for the classes that its arguments have, and
 * for any number that sizes a private array. tc_kernel_path says what to pass. */
tc_error *tc_module_from_jvm(const tc_jvm *jvm, const char *class_name, tc_module **out);
/* Warning number `index` of the source's compiler, or NULL past the last. It belongs to the module. */
const tc_error *tc_module_warning(const tc_module *module, size_t index);
/* Gives the name of kernel number `index`, or NULL past the last. */
tc_error *tc_module_kernel_name(const tc_module *module, size_t index, const char **out);
void tc_module_free(tc_module *module);

/* Buffers */

typedef struct tc_buffer tc_buffer;

/* It starts as zeros. */
tc_error *tc_buffer_new(const tc_device *device, size_t size, tc_buffer **out);
size_t tc_buffer_size(const tc_buffer *buffer);
tc_error *tc_buffer_write(tc_buffer *buffer, size_t offset, const void *from, size_t size);
/* Waits for earlier launches, and reports a check that failed in one. */
tc_error *tc_buffer_read(const tc_buffer *buffer, size_t offset, void *into, size_t size);
/* Copies between two buffers, which may be on different devices. */
tc_error *tc_buffer_copy(tc_buffer *to, size_t to_offset, const tc_buffer *from, size_t from_offset,
                         size_t size);
void tc_buffer_free(tc_buffer *buffer);

/* Kernels */

typedef struct tc_kernel tc_kernel;

/* Flags of tc_kernel_compile. With TC_CHECK_POINTERS, an access through a raw pointer that leaves its
 * array ends the launch with an error. With TC_PARTIAL_GROUPS, a group need not divide the grid: the
 * last along each axis has the items that are left, and reports its own smaller size. */
enum { TC_STRICT_FP = 1, TC_UNCHECKED = 2, TC_CHECK_POINTERS = 4, TC_PARTIAL_GROUPS = 8 };

/* Types of numbers. As an array's, TC_ANY stands for whatever the parameter has, as for structs. */
enum {
    TC_ANY, TC_BOOL, TC_I8, TC_I16, TC_I32, TC_I64, TC_U8, TC_U16, TC_U32, TC_U64,
    TC_F16, TC_F32, TC_F64, TC_BF16
};

/* Kinds of parameters. A kernel knows an array's length, but only a pointer's address. */
enum { TC_PARAM_SCALAR = 1, TC_PARAM_ARRAY, TC_PARAM_POINTER, TC_PARAM_LOCAL };

typedef struct {
    const char *name;
    uint32_t kind;
    uint32_t type;
    uint32_t is_written;
} tc_param;

/* Kinds of arguments. The functions at the end make each. A raw pointer that gets a size of 0 is
 * NULL in the kernel, and its address or buffer may then be NULL too. */
enum {
    TC_ARG_INT = 1, TC_ARG_UINT, TC_ARG_FLOAT, TC_ARG_INPUT, TC_ARG_OUTPUT, TC_ARG_BUFFER,
    TC_ARG_LOCAL
};

typedef struct {
    uint32_t kind;
    uint32_t type; /* of an array's elements */
    union {
        int64_t i;
        uint64_t u;
        double f;
        const void *address; /* of host memory, or of a tc_buffer */
    } value;
    size_t offset; /* into a buffer */
    size_t size;   /* of an array, or of local memory */
} tc_arg;

typedef struct {
    size_t dimensions; /* 1 to 3; later entries of the arrays are ignored */
    size_t size[3];
    size_t group[3]; /* all 0 to have tc choose */
    size_t offset[3];
} tc_grid;

/* The value of a scalar parameter, or the length of an array. */
typedef struct {
    const char *name;
    tc_arg value;
} tc_constant;

tc_error *tc_kernel_compile(const tc_device *device, const tc_module *module, const char *name,
                            uint32_t flags, tc_kernel **out);
/* Specialises the kernel on `count` constants. A launch still passes them, and no other values. */
tc_error *tc_kernel_compile_with(const tc_device *device, const tc_module *module, const char *name,
                                 uint32_t flags, const tc_constant *constants, size_t count,
                                 tc_kernel **out);
/* The parameter that takes argument number `index`, or NULL past the last. */
const tc_param *tc_kernel_param(const tc_kernel *kernel, size_t index);
/* Where a tc_jvm has that argument, or NULL if the kernel is not from one. If an array's path leads
 * to a number, the kernel assigns that field: pass it as one element. */
const char *tc_kernel_path(const tc_kernel *kernel, size_t index);
/* 1 if it runs once per work-item, and 0 if its grid must be NULL. */
uint32_t tc_kernel_takes_grid(const tc_kernel *kernel);
/* `grid` is NULL for a kernel that runs once, or whose @Parallel loops give its range.
 *
 * On the CPU, host memory is used where it is, with no copy. A launch that has host memory among
 * its arguments has finished when this returns; with only buffers, a GPU goes on in the background.
 * Java kernels check their indices. Those of the C family must stay within their arrays, unless they
 * were compiled with TC_CHECK_POINTERS. */
tc_error *tc_kernel_launch(const tc_kernel *kernel, const tc_grid *grid, const tc_arg *args,
                           size_t count);
void tc_kernel_free(tc_kernel *kernel);

/* What compiling a kernel has had to say so far. Its last step is at the first launch. */

typedef struct tc_report tc_report;

/* The stages and their names may change between releases. */
typedef struct {
    const char *name;
    uint64_t nanoseconds;
} tc_stage;

tc_error *tc_kernel_report(const tc_kernel *kernel, tc_report **out);
/* These three give NULL past the last. What they give belongs to the report. */
const tc_error *tc_report_warning(const tc_report *report, size_t index);
const char *tc_report_remark(const tc_report *report, size_t index);
const tc_stage *tc_report_stage(const tc_report *report, size_t index);
/* The CUDA, OpenCL or Metal source that was last built, or NULL if there is none. */
const char *tc_report_source(const tc_report *report);
void tc_report_free(tc_report *report);

/* Sequences: launches and transfers on one device, which are checked and compiled when they are
 * added, and can then run any number of times. A sequence keeps its kernels and buffers alive. The
 * host memory that it names must be valid at every run. One thread at a time may use it. */

typedef struct tc_sequence tc_sequence;

tc_error *tc_sequence_new(const tc_device *device, tc_sequence **out);
/* Each adds a command that does what tc_kernel_launch, tc_buffer_write or tc_buffer_read does. After
 * an error the sequence is as it was. */
tc_error *tc_sequence_launch(tc_sequence *sequence, const tc_kernel *kernel, const tc_grid *grid,
                             const tc_arg *args, size_t count);
tc_error *tc_sequence_write(tc_sequence *sequence, tc_buffer *buffer, size_t offset,
                            const void *from, size_t size);
tc_error *tc_sequence_read(tc_sequence *sequence, const tc_buffer *buffer, size_t offset, void *into,
                           size_t size);
size_t tc_sequence_length(const tc_sequence *sequence);
/* Runs the commands in order, and waits for their end. After a failure it can run again.
 * `nanoseconds` is NULL, or gets the time of each command; a GPU then waits after each. */
tc_error *tc_sequence_run(tc_sequence *sequence, uint64_t *nanoseconds);
void tc_sequence_free(tc_sequence *sequence);

/* Variables, such as CUDA's `__device__ int count = 1`. They take no argument. The kernels of one
 * module share them on each device, and they keep their contents between launches. */

typedef struct {
    const char *name;
    uint32_t type;
    size_t size;
} tc_variable;

/* Variable number `index` of those that the kernel uses, or NULL past the last. */
const tc_variable *tc_kernel_variable(const tc_kernel *kernel, size_t index);
/* Both copy the first `size` bytes. Reading waits for earlier launches. */
tc_error *tc_kernel_write_variable(const tc_kernel *kernel, const char *name, const void *from,
                                   size_t size);
tc_error *tc_kernel_read_variable(const tc_kernel *kernel, const char *name, void *into,
                                  size_t size);

/* What the objects of `tc build --devices` call, with a slot for each of their C parameters. It
 * returns -1 if no device can run the kernel, and otherwise the status. */
typedef struct tc_embedded tc_embedded;
struct tc_launch;
int tc_embedded_launch(tc_embedded *kernel, const struct tc_launch *launch, const uint64_t *slots);
/* Warning number `index` about a device that such an object has passed over so far, or NULL past
 * the last. It is never freed. */
const tc_error *tc_embedded_warning(size_t index);

/* For any integer parameter whose range holds it, or as 0 or 1 for a bool. */
static inline tc_arg tc_int(int64_t value) {
    tc_arg arg = {TC_ARG_INT, TC_ANY, {0}, 0, 0};
    arg.value.i = value;
    return arg;
}

static inline tc_arg tc_uint(uint64_t value) {
    tc_arg arg = {TC_ARG_UINT, TC_ANY, {0}, 0, 0};
    arg.value.u = value;
    return arg;
}

/* For any float parameter, to whose type it is rounded. */
static inline tc_arg tc_float(double value) {
    tc_arg arg = {TC_ARG_FLOAT, TC_ANY, {0}, 0, 0};
    arg.value.f = value;
    return arg;
}

/* Host memory that the kernel only reads. It is refused for an array that the kernel writes. */
static inline tc_arg tc_input(uint32_t type, const void *address, size_t size) {
    tc_arg arg = {TC_ARG_INPUT, type, {0}, 0, size};
    arg.value.address = address;
    return arg;
}

/* Host memory that the kernel may read and write. */
static inline tc_arg tc_output(uint32_t type, void *address, size_t size) {
    tc_arg arg = {TC_ARG_OUTPUT, type, {0}, 0, size};
    arg.value.address = address;
    return arg;
}

/* A part of a buffer, or all of it. */
static inline tc_arg tc_view(uint32_t type, tc_buffer *buffer, size_t offset, size_t size) {
    tc_arg arg = {TC_ARG_BUFFER, type, {0}, offset, size};
    arg.value.address = buffer;
    return arg;
}

/* Local memory for each work-group. */
static inline tc_arg tc_local(size_t size) {
    tc_arg arg = {TC_ARG_LOCAL, TC_ANY, {0}, 0, size};
    return arg;
}

#ifdef __cplusplus
}
#endif

#endif
