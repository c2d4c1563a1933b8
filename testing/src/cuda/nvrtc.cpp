// A stand-in for NVRTC, whose "cubin" is a length and then a shared library for the host.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <string>
#include <unistd.h>

namespace {

enum Result { SUCCESS = 0, INVALID_OPTION = 5, COMPILATION = 6 };

struct Program {
    std::string source, log, cubin;
};

std::string drain(FILE* file) {
    std::string text;
    for (int byte; (byte = fgetc(file)) != EOF;) text += static_cast<char>(byte);
    return text;
}

std::string with_entries(const std::string& source) {
    const std::string mark = "__global__ void ";
    std::string text = "#include <describe>\n#include <cuda_prelude>\n" + source;
    for (size_t at = 0; (at = source.find(mark, at)) != std::string::npos;) {
        at += mark.size();
        const std::string name = source.substr(at, source.find('(', at) - at);
        text += "extern \"C\" const mock::Entry entry_" + name;
        text += " = mock::describe<" + name + ">(" + name + ");\n";
    }
    return text;
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 0, SUCCESS; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = 3, SUCCESS; }
int nvrtcGetSupportedArchs(int* all) { return all[0] = 75, all[1] = 86, all[2] = 90, SUCCESS; }

int nvrtcCreateProgram(Program** program, const char* source, const char*, int, void*, void*) {
    return *program = new Program{source, "", ""}, SUCCESS;
}

int nvrtcDestroyProgram(Program** program) { return delete *program, SUCCESS; }

int nvrtcCompileProgram(Program* program, int count, const char* const* given) {
    const std::set<std::string> options(given, given + count);
    if (!options.count("-arch=sm_86") || !options.count("--fmad=false")) return INVALID_OPTION;
    const char* fault = getenv("STAND_IN_FAULT");
    if (fault && !strcmp(fault, "build")) {
        return program->log = "kernel.cu(7): error: the stand-in refuses", COMPILATION;
    }
    std::string stem = std::string(getenv("STAND_IN_FOLDER")) + "/kernelXXXXXX";
    FILE* file = fdopen(mkstemp(&stem[0]), "w");
    fputs(with_entries(program->source).c_str(), file);
    fclose(file);
    const std::string own = "\"$STAND_IN_FOLDER\"" + stem.substr(stem.rfind('/'));
    const std::string command = "clang -x c++ -std=c++17 -w -shared -fPIC -fno-exceptions -Wl,-Bsymbolic "
        "-ffp-contract=off -I\"$STAND_IN_FOLDER\" " + own + " -lm -o " + own + ".so 2>&1";
    FILE* clang = popen(command.c_str(), "r");
    program->log = drain(clang);
    if (pclose(clang) != 0) return COMPILATION;
    file = fopen((stem + ".so").c_str(), "r");
    const std::string library = drain(file);
    fclose(file);
    const size_t size = library.size();
    program->cubin = std::string(reinterpret_cast<const char*>(&size), sizeof size) + library;
    return SUCCESS;
}

int nvrtcGetProgramLogSize(Program* it, size_t* size) { return *size = it->log.size() + 1, SUCCESS; }
int nvrtcGetProgramLog(Program* it, char* log) { return memcpy(log, it->log.c_str(), it->log.size() + 1), SUCCESS; }
int nvrtcGetCUBINSize(Program* it, size_t* size) { return *size = it->cubin.size(), SUCCESS; }
int nvrtcGetCUBIN(Program* it, char* cubin) { return it->cubin.copy(cubin, it->cubin.size()), SUCCESS; }
}
