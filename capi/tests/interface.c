/* Uses every function of the header, well and badly. Its arguments are a class path and a file. */

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tc_host.h>

static void expect(const char *code, tc_error *error, int line) {
    if (strcmp(code, error ? tc_error_code(error) : "success") != 0) {
        fprintf(stderr, "line %d: expected %s, got %s\n", line, code,
                error ? tc_error_text(error) : "success");
        exit(1);
    }
    assert(!error || strstr(tc_error_text(error), code));
    tc_error_free(error);
}

#define OK(call) expect("success", call, __LINE__)
#define FAILS(code, call) expect("TC-" #code, call, __LINE__)

/* Stores each number in an array of its own type. */
static const char SCALARS[] =
    "kernel keep(a: bool, b: i8, c: u64, d: f16, e: f64, o: u8[], p: u64[], q: f16[], r: f64[]) {\n"
    "b0(%a: i8, %b: i8, %c: i64, %d: f16, %e: f64, %o: ptr, %on: i64, %p: ptr, %pn: i64,"
    " %q: ptr, %qn: i64, %r: ptr, %rn: i64):\n"
    "  store %o, 0, %a\n store %o, 1, %b\n store %p, 0, %c\n store %q, 0, %d\n store %r, 0, %e\n"
    "  return\n"
    "}\n";

static void scalars(tc_device *device) {
    tc_module *module;
    tc_kernel *keep;
    OK(tc_module_from_source("keep.tcir", SCALARS, &module));
    OK(tc_kernel_compile(device, module, "keep", TC_UNCHECKED, &keep));
    tc_module_free(module);
    const uint32_t types[] = {TC_BOOL, TC_I8, TC_U64, TC_F16, TC_F64, TC_U8};
    for (size_t i = 0; i < 6; i++) assert(tc_kernel_param(keep, i)->type == types[i]);

    uint8_t bytes[2] = {0};
    uint64_t wide = 0;
    uint16_t half = 0;
    double real = 0;
    tc_arg args[] = {tc_int(1), tc_int(-2), tc_uint(UINT64_MAX), tc_float(1.5), tc_float(0.1),
                     tc_output(TC_U8, bytes, 2), tc_output(TC_U64, &wide, 8),
                     tc_output(TC_F16, &half, 2), tc_output(TC_ANY, &real, 8)};
    OK(tc_kernel_launch(keep, NULL, args, 9));
    assert(bytes[0] == 1 && bytes[1] == 254 && wide == UINT64_MAX && half == 0x3e00 && real == 0.1);
    args[1] = tc_int(128);
    FAILS(E5004, tc_kernel_launch(keep, NULL, args, 9));
    args[1] = tc_float(1);
    FAILS(E5004, tc_kernel_launch(keep, NULL, args, 9));
    args[1].kind = 99;
    FAILS(E5008, tc_kernel_launch(keep, NULL, args, 9));
    tc_kernel_free(keep);
}

static void host_memory(tc_device *device, tc_module *module) {
    tc_kernel *add;
    OK(tc_kernel_compile(device, module, "vectorAdd", TC_STRICT_FP, &add));
    const tc_param *a = tc_kernel_param(add, 0), *sum = tc_kernel_param(add, 2);
    assert(!strcmp(a->name, "a") && a->kind == TC_PARAM_ARRAY && a->type == TC_I32);
    assert(!a->is_written && sum->is_written && !tc_kernel_param(add, 3));

    /* One array may be passed three times. */
    int32_t x[] = {1, 2, 3};
    tc_arg in = tc_input(TC_I32, x, sizeof x), args[] = {in, in, tc_output(TC_I32, x, sizeof x)};
    OK(tc_kernel_launch(add, NULL, args, 3));
    assert(x[0] == 2 && x[1] == 4 && x[2] == 6);

    FAILS(E5004, tc_kernel_launch(add, NULL, args, 2));
    FAILS(E5008, tc_kernel_launch(add, NULL, NULL, 3));
    const struct { const char *code; tc_arg last; } cases[] = {
        {"TC-E5004", in},
        {"TC-E5004", tc_output(TC_F32, x, sizeof x)},
        {"TC-E5004", tc_output(TC_I32, x, 7)},
        {"TC-E5004", tc_output(TC_I32, (char *)x + 1, 4)},
        {"TC-E5008", tc_output(TC_I32, NULL, 4)},
        {"TC-E5008", tc_output(14, x, 4)},
        {"success", tc_output(TC_I32, NULL, 0)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        args[2] = cases[i].last;
        expect(cases[i].code, tc_kernel_launch(add, NULL, args, 3), __LINE__);
    }
    int32_t longer[4];
    args[2] = tc_output(TC_I32, longer, sizeof longer);
    FAILS(E5001, tc_kernel_launch(add, NULL, args, 3));
    tc_kernel_free(add);
}

static void buffers(tc_device *device, tc_module *module) {
    tc_kernel *sums;
    tc_buffer *buffer;
    OK(tc_kernel_compile(device, module, "groupSums", 0, &sums));
    FAILS(E5005, tc_buffer_new(device, SIZE_MAX, &buffer));
    assert(!buffer);
    OK(tc_buffer_new(device, 40, &buffer));
    assert(tc_buffer_size(buffer) == 40);

    float values[] = {1, 2, 3, 4, 5, 6, 7, 8}, results[2];
    OK(tc_buffer_write(buffer, 8, values, sizeof values));
    FAILS(E5007, tc_buffer_write(buffer, 12, values, sizeof values));
    FAILS(E5007, tc_buffer_read(buffer, SIZE_MAX, results, 8));
    tc_arg args[] = {tc_view(TC_F32, buffer, 8, 32), tc_view(TC_F32, buffer, 0, 8)};
    tc_grid grid = {.dimensions = 1, .size = {8}, .group = {4}};
    OK(tc_kernel_launch(sums, &grid, args, 2));
    OK(tc_device_wait(device));
    OK(tc_buffer_read(buffer, 0, results, sizeof results));
    assert(results[0] == 10 && results[1] == 26);

    grid.group[0] = 3;
    FAILS(E5204, tc_kernel_launch(sums, &grid, args, 2));
    grid.dimensions = 4;
    FAILS(E5008, tc_kernel_launch(sums, &grid, args, 2));
    tc_buffer_free(buffer);
    tc_kernel_free(sums);
}

static void local_memory(tc_device *device, const char *path) {
    tc_module *module;
    tc_kernel *reverse;
    OK(tc_module_from_file(path, &module));
    OK(tc_kernel_compile(device, module, "reverse", 0, &reverse));
    assert(tc_kernel_param(reverse, 0)->kind == TC_PARAM_POINTER);
    assert(tc_kernel_param(reverse, 1)->kind == TC_PARAM_LOCAL);
    int32_t x[] = {1, 2, 3, 4, 5, 6};
    tc_arg args[] = {tc_output(TC_I32, x, sizeof x), tc_local(8)};
    tc_grid grid = {.dimensions = 1, .size = {4}, .group = {2}, .offset = {2}};
    OK(tc_kernel_launch(reverse, &grid, args, 2));
    assert(!memcmp(x, (int32_t[]){1, 2, 4, 3, 6, 5}, sizeof x));
    tc_kernel_free(reverse);
    tc_module_free(module);
}

static void variables_and_checked_pointers(tc_device *device) {
    tc_module *module;
    tc_kernel *kernel;
    OK(tc_module_from_source("k.tcir",
                             "variable v: global i32 = [3, 4]\n"
                             "kernel k(out: i32*, i: i32, v: i32* = v) {\n"
                             "b0(%out: ptr, %i: i32, %v: ptr):\n"
                             "%a = load.i32 %v, 0\nstore %v, 1, %a\nstore %out, %i, %a\nreturn\n}",
                             &module));
    OK(tc_kernel_compile(device, module, "k", TC_CHECK_POINTERS, &kernel));
    const tc_variable *variable = tc_kernel_variable(kernel, 0);
    assert(!strcmp(variable->name, "v") && variable->type == TC_I32 && variable->size == 8);
    assert(!tc_kernel_variable(kernel, 1) && !tc_kernel_param(kernel, 2));
    int32_t out = 0, words[3] = {9, 0, 0};
    tc_grid grid = {.dimensions = 1, .size = {1}};
    tc_arg args[] = {tc_output(TC_I32, &out, sizeof out), tc_int(0)};
    OK(tc_kernel_launch(kernel, &grid, args, 2));
    assert(out == 3);
    OK(tc_kernel_write_variable(kernel, "v", words, 4));
    OK(tc_kernel_launch(kernel, &grid, args, 2));
    OK(tc_kernel_read_variable(kernel, "v", words, 8));
    assert(out == 9 && words[1] == 9);
    FAILS(E5211, tc_kernel_read_variable(kernel, "w", words, 4));
    FAILS(E5007, tc_kernel_write_variable(kernel, "v", words, 12));
    FAILS(E5008, tc_kernel_read_variable(kernel, "v", words, 12));
    args[1] = tc_int(1);
    tc_error *stray = tc_kernel_launch(kernel, &grid, args, 2);
    assert(stray);
    tc_error_free(stray);
    tc_kernel_free(kernel);
    tc_module_free(module);
}

static void null_pointers(tc_device *device) {
    tc_module *module;
    tc_kernel *kernel;
    OK(tc_module_from_source("k.tcir",
                             "kernel k(p: i32*, out: i64*) {\nb0(%p: ptr, %out: ptr):\n"
                             "%address = bitcast.i64 %p\nstore %out, 0, %address\nreturn\n}",
                             &module));
    OK(tc_kernel_compile(device, module, "k", 0, &kernel));
    tc_grid grid = {.dimensions = 1, .size = {1}};
    tc_arg nulls[] = {tc_input(TC_ANY, NULL, 0), tc_output(TC_I32, &grid, 0), tc_view(TC_I32, NULL, 0, 0)};
    for (int i = 0; i < 3; i++) {
        int64_t address = 1;
        tc_arg args[] = {nulls[i], tc_output(TC_I64, &address, sizeof address)};
        OK(tc_kernel_launch(kernel, &grid, args, 2));
        assert(address == 0);
    }
    tc_kernel_free(kernel);
    tc_module_free(module);
}

static void sequences(tc_device *device, tc_module *module) {
    tc_kernel *add;
    tc_buffer *buffer, *copy;
    tc_sequence *steps;
    OK(tc_kernel_compile(device, module, "vectorAdd", 0, &add));
    assert(!tc_kernel_takes_grid(add) && !tc_kernel_path(add, 0));
    OK(tc_buffer_new(device, 12, &buffer));
    OK(tc_buffer_new(device, 8, &copy));
    OK(tc_sequence_new(device, &steps));
    int32_t in[] = {1, 2}, out[2];
    tc_arg pair = tc_view(TC_I32, buffer, 4, 8), args[] = {pair, pair, pair};
    OK(tc_sequence_write(steps, buffer, 4, in, sizeof in));
    OK(tc_sequence_launch(steps, add, NULL, args, 3));
    OK(tc_sequence_launch(steps, add, NULL, args, 3));
    FAILS(E5004, tc_sequence_launch(steps, add, NULL, args, 2));
    FAILS(E5007, tc_sequence_read(steps, buffer, 8, out, sizeof out));
    OK(tc_sequence_read(steps, buffer, 4, out, sizeof out));
    assert(tc_sequence_length(steps) == 4);
    OK(tc_sequence_run(steps, NULL));
    assert(out[0] == 4 && out[1] == 8);

    OK(tc_buffer_copy(copy, 0, buffer, 8, 4));
    FAILS(E5007, tc_buffer_copy(copy, 4, buffer, 0, 8));
    FAILS(E5008, tc_buffer_copy(copy, 4, copy, 0, 4));
    OK(tc_buffer_read(copy, 0, out, sizeof out));
    assert(out[0] == 8 && out[1] == 0);

    tc_device *other;
    tc_sequence *foreign;
    OK(tc_device_open("cpu", &other));
    OK(tc_sequence_new(other, &foreign));
    FAILS(E5004, tc_sequence_launch(foreign, add, NULL, args, 3));
    FAILS(E5007, tc_sequence_write(foreign, buffer, 0, in, 4));
    tc_sequence_free(foreign);
    tc_device_free(other);

    /* The sequence keeps what it needs. */
    tc_kernel_free(add);
    tc_buffer_free(buffer);
    tc_buffer_free(copy);
    uint64_t times[4] = {0};
    in[0] = 10;
    OK(tc_sequence_run(steps, times));
    assert(out[0] == 40 && times[1] > 0 && times[2] > 0);
    tc_sequence_free(steps);
}

static tc_bytes example_class(void *class_path, const char *name) {
    static char bytes[1 << 16];
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.class", (const char *)class_path, name);
    FILE *file = fopen(path, "rb");
    if (!file) return (tc_bytes){NULL, 0};
    tc_bytes found = {bytes, fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    return found;
}

static const char *class_at(void *context, const char *path) {
    (void)context, (void)path;
    return "uk/ac/manchester/tornado/api/types/arrays/FloatArray";
}

static uint64_t number_at(void *context, const char *path) {
    (void)context, (void)path;
    abort();
}

static void classes_and_constants(tc_device *device, char *class_path) {
    tc_module *module;
    tc_kernel *saxpy;
    tc_bytes file = example_class(class_path, "com/example/Kernels");
    OK(tc_module_from_classes(&file, 1, &module));
    assert(!tc_module_warning(module, 0));
    tc_constant constants[] = {{"a", tc_float(2)}, {"y", tc_int(2)}};
    OK(tc_kernel_compile_with(device, module, "saxpy", 0, constants, 2, &saxpy));
    float x[] = {1, 2}, y[] = {10, 20};
    tc_arg args[] = {tc_float(2), tc_input(TC_F32, x, sizeof x), tc_output(TC_F32, y, sizeof y)};
    OK(tc_kernel_launch(saxpy, NULL, args, 3));
    assert(y[0] == 12 && y[1] == 24);
    args[0] = tc_float(3);
    FAILS(E5004, tc_kernel_launch(saxpy, NULL, args, 3));

    tc_report *report;
    OK(tc_kernel_report(saxpy, &report));
    tc_kernel_free(saxpy);
    const char *source = tc_report_source(report);
    assert(strncmp(tc_device_name(device), "opencl", 6) ? !source : !!strstr(source, "kernel void"));
    assert(!strcmp(tc_report_stage(report, 0)->name, "read") && !tc_report_stage(report, 1000));
    assert(!tc_report_warning(report, 0) && !tc_report_remark(report, 1000));
    tc_report_free(report);

    constants[0].name = "b";
    FAILS(E5208, tc_kernel_compile_with(device, module, "saxpy", 0, constants, 2, &saxpy));
    constants[0].value = tc_local(4);
    FAILS(E5008, tc_kernel_compile_with(device, module, "saxpy", 0, constants, 2, &saxpy));
    tc_module_free(module);

    tc_jvm jvm = {class_path, example_class, class_at, number_at};
    OK(tc_module_from_jvm(&jvm, "com.example.Kernels", &module));
    OK(tc_kernel_compile(device, module, "saxpy", 0, &saxpy));
    assert(!strcmp(tc_kernel_path(saxpy, 2), "2") && !tc_kernel_path(saxpy, 3));
    tc_kernel_free(saxpy);
    tc_module_free(module);
    jvm.class_at = NULL;
    FAILS(E5008, tc_module_from_jvm(&jvm, "com.example.Kernels", &module));
    const char *apart[] = {"-D", "N=1"};
    FAILS(E5008, tc_module_from_source_with("k.cl", "", 0, apart, 2, &module));
    FAILS(E5008, tc_module_from_file_with("k.cl", TC_UNCHECKED, NULL, 0, &module));
}

int main(int argc, char **argv) {
    assert(argc == 3 && tc_host_version() == TC_HOST_VERSION);
    assert(!strcmp(tc_device_name_at(0), "cpu") && !tc_device_name_at(1000));
    tc_device *device;
    tc_module *module;
    tc_kernel *kernel;
    const char *name;
    FAILS(E5101, tc_device_open("abacus", &device));
    FAILS(E5008, tc_device_open("\xff", &device));
    FAILS(E5008, tc_device_open("cpu", NULL));
    FAILS(E5008, tc_device_wait(NULL));
    FAILS(E1001, tc_module_from_file("missing.tcir", &module));
    OK(tc_device_open(NULL, &device));
    assert(!strcmp(tc_device_name(device), getenv("TC_DEVICE")));

    OK(tc_module_from_class(argv[1], "com.example.Kernels", &module));
    OK(tc_module_kernel_name(module, 0, &name));
    assert(!strcmp(name, "saxpy"));
    OK(tc_module_kernel_name(module, 1000, &name));
    assert(!name);
    FAILS(E1005, tc_kernel_compile(device, module, "missing", 0, &kernel));
    FAILS(E5008, tc_kernel_compile(device, module, "saxpy", 1u << 30, &kernel));
    tc_kernel_free(kernel);

    scalars(device);
    host_memory(device, module);
    buffers(device, module);
    local_memory(device, argv[2]);
    null_pointers(device);
    sequences(device, module);
    classes_and_constants(device, argv[1]);
    const tc_device_info *info = tc_device_describe(device);
    assert(*info->description && info->has_f64 && !tc_device_describe(NULL));
    assert(strcmp(tc_device_name(device), "cpu") != 0 || (!info->is_gpu && info->max_group_size == 65536));
    variables_and_checked_pointers(device);
    assert(!tc_device_warning(device, 0) && !tc_device_warning(NULL, 0) && !tc_embedded_warning(0));
    tc_device_free(device);
    tc_module_free(module);
    puts("passed");
    return 0;
}
