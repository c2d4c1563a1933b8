/* Runs an OpenCL C kernel on the best device, straight on two C arrays. */

#include <stdio.h>
#include <stdlib.h>

#include <tc_host.h>

static const char SOURCE[] =
    "kernel void saxpy(float a, global const float *x, global float *y) {\n"
    "    size_t i = get_global_id(0);\n"
    "    y[i] = a * x[i] + y[i];\n"
    "}\n";

static void check(tc_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", tc_error_text(error));
        tc_error_free(error);
        exit(1);
    }
}

int main(void) {
    float x[] = {1, 2, 3, 4, 5}, y[] = {10, 20, 30, 40, 50};
    tc_device *device;
    tc_module *module;
    tc_kernel *saxpy;
    check(tc_device_open(NULL, &device));
    check(tc_module_from_source("saxpy.cl", SOURCE, &module));
    check(tc_kernel_compile(device, module, "saxpy", 0, &saxpy));

    tc_grid grid = {.dimensions = 1, .size = {5}};
    tc_arg args[] = {tc_float(2), tc_input(TC_F32, x, sizeof x), tc_output(TC_F32, y, sizeof y)};
    check(tc_kernel_launch(saxpy, &grid, args, 3));
    printf("%g %g %g %g %g\n", y[0], y[1], y[2], y[3], y[4]);

    tc_kernel_free(saxpy);
    tc_module_free(module);
    tc_device_free(device);
    return 0;
}
