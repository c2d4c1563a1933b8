/* Gives options to a source's compiler, and reads what it warns of. */

#include <assert.h>
#include <stdio.h>

#include <tc_host.h>

int main(void) {
    tc_device *device;
    tc_module *module;
    tc_kernel *kernel;
    const char *options[] = {"-DANSWER=42", "-Wunused-variable"};
    const char *source = "kernel void k(global int *out) { int spare; *out = ANSWER; }";
    assert(!tc_device_open(NULL, &device));
    assert(!tc_module_from_source_with("k.cl", source, TC_STRICT_FP, options, 2, &module));
    assert(!tc_kernel_compile(device, module, "k", 0, &kernel));
    int32_t out = 0;
    tc_arg arg = tc_output(TC_I32, &out, sizeof out);
    tc_grid grid = {.dimensions = 1, .size = {1}};
    assert(tc_kernel_takes_grid(kernel) && !tc_kernel_launch(kernel, &grid, &arg, 1));
    printf("%d\n%s\n", out, tc_error_text(tc_module_warning(module, 0)));
    tc_kernel_free(kernel);
    tc_module_free(module);
    tc_device_free(device);
    return 0;
}
