//! Every diagnostic code, with its general hint and what `tc explain` says. A code never
//! changes its meaning.

macro_rules! codes {
    ($($name:ident $id:literal $title:literal hint $hint:literal $explanation:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $(#[doc = $title] $name),* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$name),*];

            /// Such as `TC-E1001`.
            pub fn id(self) -> &'static str {
                match self { $(Code::$name => concat!("TC-", $id)),* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Code::$name => $title),* }
            }

            pub fn hint(self) -> &'static str {
                match self { $(Code::$name => $hint),* }
            }

            pub fn explanation(self) -> &'static str {
                match self { $(Code::$name => $explanation),* }
            }
        }
    };
}

impl Code {
    pub fn is_warning(self) -> bool {
        self.id().starts_with("TC-W")
    }
}

codes! {
    // The frontend.
    UnreadableFile "E1001" "a file cannot be read"
        hint "check the path and its permissions"
        "An input file or class path entry does not exist, or the system refused to read it.";
    MalformedClass "E1002" "a class file is truncated or corrupt"
        hint "compile or copy the class again"
        "The bytes are not a class file, end early, or hold code that a JVM would not verify.";
    MalformedJar "E1003" "a jar is truncated or corrupt"
        hint "build or download the jar again"
        "A file on the class path is not a zip archive, ends early, or fails its checksum.";
    ClassNotFound "E1004" "a class is not on the class path"
        hint "add the folder or jar that holds the class to --cp"
        "tc needs the kernel's class and each class whose methods or fields the kernel uses, \
         except those of the JDK.";
    MemberNotFound "E1005" "a class has no such method or field"
        hint "compile the classes together again; `tc list` shows the kernels of a class"
        "The class was found, but neither it nor its ancestors declare this member.";
    AmbiguousMethod "E1006" "several methods have this name"
        hint "add the descriptor to the name, as in 'f([FI)V'"
        "The method is overloaded. `tc list` and `javap -s` print each overload's descriptor.";
    UnsupportedSignature "E1007" "a method's signature is not that of a kernel"
        hint "pass numbers, arrays of numbers, or objects whose fields are those, and return void"
        "A kernel's arguments are numbers and flat buffers, and its results go to those buffers.";
    Recursion "E1008" "a function calls itself where that cannot work"
        hint "write a loop, with a fixed-size array as its stack if it needs one"
        "OpenCL and Metal have no call stack, so recursion needs `cpu`, `interp`, CUDA or HIP. On \
         those too, a recursive function cannot meet or wait for other work-items. In Java it \
         cannot return a reference, or assign the fields of its caller's objects.";
    EscapingAllocation "E1009" "an object or array outlives the code that tc can follow"
        hint "keep it in local variables, and copy results into an array parameter"
        "A kernel has no heap. An object becomes plain variables and an array becomes fixed \
         storage, so neither may be returned from the kernel, stored in a static field or in a \
         parameter, or linked into a structure that grows or has a cycle.";
    NativeCall "E1010" "a method has no bytecode to compile"
        hint "do this on the host and pass the result as a parameter"
        "The method is native, or is a part of the JDK that tc does not provide. docs/java.md \
         lists the JDK methods that a kernel may call.";
    ArraySize "E1011" "an array's size is not a usable constant"
        hint "give the array a constant size, or pass it as a parameter"
        "A private array gets its storage when the kernel is compiled, so its size must be known \
         once calls are inlined and constants folded. That of a local array may also be arithmetic \
         on the arguments and on the sizes of the launch.";
    UnsupportedJava "E1012" "a Java construct cannot run in a kernel"
        hint "move it to the host; docs/java.md lists what a kernel may use"
        "The construct is on a path that the kernel may take. Code that constants rule out, and \
         code that only leads to a throw, may hold anything.";
    StaticField "E1013" "a static field has no fixed value"
        hint "pass the numbers that the kernel needs as parameters"
        "A static that nothing changes is compiled in, if tc can run its initialiser. One that may \
         change is an argument, if its type can be one.";
    InputTooLarge "E1014" "the input passes a limit of size"
        hint "split the kernel; docs/limits.md lists the limits"
        "A class file, the code after inlining, or the depth of calls is beyond what tc accepts.";
    BadFormat "E1020" "a `printf` cannot be compiled"
        hint "write the format as a literal, with one argument of the right type for each conversion"
        "A kernel's `printf` takes numbers and string literals. Its format is read when the kernel \
         is compiled, and cannot have `%p`, a `*`, or a width or precision above 4096.";

    // LLVM input, and source files.
    LlvmMissing "E1501" "libLLVM is not installed"
        hint "install LLVM 18 or later (Debian's libllvm22) or Rust, or name the library in TC_LIBLLVM"
        "The optimized tier, the fallback for programs and LLVM's text need LLVM's shared library. \
         tc tries TC_LIBLLVM, the system's library path, and the toolchain of rustc.";
    LlvmVersion "E1502" "libLLVM is of an unsupported version"
        hint "install LLVM 18 or later (Debian's libllvm22), or name such a library in TC_LIBLLVM"
        "The library is too old, or lacks a function that tc calls.";
    MalformedLlvm "E1503" "LLVM bitcode or text is damaged"
        hint "compile or copy the file again"
        "The file is cut short, or is not in the format that its name or its first bytes say.";
    InvalidLlvm "E1504" "LLVM IR breaks a rule of LLVM's"
        hint "fix what wrote the file; `opt -passes=verify` lists every fault"
        "The file parses, but breaks a rule of LLVM IR, such as that definitions dominate uses.";
    NewerLlvm "E1505" "LLVM IR has something that is too new"
        hint "use an older compiler or a newer tc; for text or the fallback, a newer libLLVM"
        "tc reads bitcode of any release, unless it needs a record that it does not know. libLLVM \
         reads what older releases wrote, but not always what newer ones write.";
    UnsupportedLlvm "E1506" "LLVM IR uses something that tc does not translate"
        hint "avoid this construct, or run a program with --tier auto; see docs/llvm.md"
        "tc's IR has no bfloat, x86_fp80, fp128, exceptions, inline assembly or intrinsics for \
         particular processors.";
    CompilerMissing "E1507" "the compiler for a source file is not installed"
        hint "install it, or compile the file yourself and give tc the result"
        "tc reads .c, .cl and .cu files through clang, .rs through rustc and .java through javac.";
    SourceRefused "E1508" "a source file does not compile"
        hint "fix the errors that its compiler reports"
        "tc ran clang, rustc or javac on the file, which failed with the messages shown.";
    SourceWarning "W1509" "a source file's compiler has warnings"
        hint "fix them, or turn them off with --cflag"
        "tc ran clang, rustc or javac on the file, which succeeded with the messages shown.";

    UnsupportedInKernel "E1601" "a kernel uses what tc does not provide"
        hint "docs/c-kernels.md lists what a kernel may use"
        "The kernel calls a function that is neither defined in its file nor built in, or uses a \
         feature, such as images, printf or malloc, that tc cannot give on every device.";
    BadRustKernel "E1701" "a Rust function cannot be a kernel"
        hint "docs/rust-kernels.md lists what a kernel may be"
        "A kernel is a free function that is not generic and returns nothing. It takes numbers, \
         plain data, slices and views, and is an `unsafe fn` if it reaches unsafe code.";

    // The IR.
    IrSyntax "E2001" "IR text cannot be read"
        hint "see docs/ir.md for the syntax"
        "A .tcir file has a line that is not well formed, or uses a value, block or place that it \
         does not define.";
    InvalidIr "E2002" "the IR breaks one of its rules"
        hint "see docs/ir.md for the rules"
        "The verifier found an operand of the wrong type, a use that its definition does not \
         dominate, or an edge whose arguments do not match its target's parameters.";
    IrVersion "E2003" "IR text is of another version"
        hint "use the tc that wrote this file, or emit the IR again from its source"
        "The first line of a .tcir file gives the version of its syntax, and tc reads only one.";

    // Kernel lowering.
    SerialLoop "W3001" "a @Parallel loop runs serially"
        hint "give the loop a fixed step and one exit test, and carry no value between iterations"
        "A marked loop runs in parallel only if its iterations can be counted before it starts \
         and none depends on an earlier one. Otherwise it runs in order, with the JVM's result.";
    UntraceablePointer "E3202" "the target cannot follow a pointer from outside the launch"
        hint "keep an index into the array in its place, or use the CPU or CUDA"
        "The kernel takes a pointer from a buffer or a variable, or makes one from an argument. In \
         OpenCL 1.2 and Metal a buffer may move between launches, so such an address means nothing.";
    WorkspaceTooLarge "E3101" "the kernel's arrays are too large for the CPU device"
        hint "pass large arrays as arguments, or use a smaller work-group"
        "Each thread holds the local arrays of one work-group, and a copy of each private array \
         for every work-item that it runs at once. Together they exceed the limit.";

    // Targets.
    UnsupportedOnTarget "E4001" "the target cannot express an operation"
        hint "choose another target or device"
        "The kernel is valid, but uses something that this target or device does not have.";
    TooMuchLocalMemory "E4101" "a work-group needs more local memory than the target has"
        hint "make the local arrays smaller; checks add 8 bytes to a kernel with barriers"
        "All the local arrays of a kernel exist at once, in a small memory that a work-group \
         shares. Their total size is fixed when the kernel is compiled.";
    NoDoubles "E4002" "the target has no double precision"
        hint "keep to float: write 0.5f for 0.5, and cast Math's arguments and result to float"
        "Metal has no double, and OpenCL devices need not have it. tc never narrows a double \
         silently. Math.f(x) on floats, cast back to float, needs none unless --strict-fp is given.";
    InexactFloats "E4003" "the target cannot give the JVM's float results"
        hint "drop --strict-fp, or choose another target or device"
        "With --strict-fp, float division and square root must round correctly and subnormal \
         numbers must be kept. Metal and some OpenCL devices do not promise this.";
    TooManyParameters "E4004" "the kernel has more parameters than the target allows"
        hint "pass several values in one array, or fix some with --const"
        "Metal binds at most 31 buffers. CUDA takes 4,096 bytes of parameters, and OpenCL \
         promises 1,024. An array takes 16 bytes, with its length.";
    LoopsTooDeep "E4005" "loops are nested too deeply to print"
        hint "split the kernel, or merge loops"
        "GPU compilers stop at 256 levels of braces, so tc prints at most 64 loops inside each \
         other, counting those of inlined methods.";
    NoMachineCode "E4201" "the CPU back end cannot compile this IR"
        hint "see docs/native.md for the types and operations that each CPU level takes"
        "The back end takes legalised functions without checks, work-item operations or \
         references, whose vectors fit the level's registers.";
    UndefinedSymbol "E4202" "machine code refers to a name that nothing defines"
        hint "link the file that defines it into the module, with llvm-link; or use tc build and cc"
        "Loaded code can reach its own module's functions and globals, and those of the C, math \
         and C++ libraries. tc searches no other library.";
    NoExecutableMemory "E4203" "the system refused memory for machine code"
        hint "free some memory, or allow this process to make pages executable"
        "tc writes code into fresh pages and then makes them executable and read-only. A \
         security policy, such as SELinux's or systemd's, may forbid that.";
    LlvmFailed "E4204" "LLVM cannot generate code for this"
        hint "fix what LLVM's message names; if the input is right, try --tier baseline"
        "The optimized tier, and the fallback for programs, hand code to LLVM, which refused it. \
         The usual cause is inline assembly or an intrinsic that is wrong for this processor.";
    DataTooLarge "E4301" "a program's globals pass a limit"
        hint "allocate large or strictly aligned arrays with aligned_alloc"
        "Code reaches its globals by 32-bit distances, so together they take at most 1,536 MiB. A \
         global is aligned to at most 4,096 bytes.";
    DeviceLeftOut "W4302" "a kernel in an object will not run on one kind of device"
        hint "leave that kind out of --devices, or change the kernel"
        "tc build could not print the kernel for it. The object tries the other kinds, and then the CPU.";

    // Running.
    IndexOutOfBounds "E5001" "an index is out of bounds"
        hint "check the arrays' lengths and the launch size, or guard the access"
        "A work-item used an index outside its array, where the JVM would throw. No memory \
         outside the buffers was touched; the arrays' contents are unspecified.";
    DivisionByZero "E5002" "an integer is divided by zero"
        hint "test the divisor first"
        "A work-item took an integer quotient or remainder by zero, where the JVM would throw.";
    CheckFailed "E5003" "the kernel reached code that throws"
        hint "check the arguments against the condition at this place"
        "A kernel cannot throw, so a path that would do so ends the launch with this error.";
    ArgumentMismatch "E5004" "a launch does not fit the kernel"
        hint "`tc list` shows the kernel's parameters"
        "A kernel takes a number for each scalar parameter, and for each array a buffer of whole \
         elements on the device that runs it. Each local size must divide its global size.";
    OutOfResources "E5005" "the system refused memory or a thread"
        hint "use smaller arrays, or free some memory"
        "The CPU device asked the operating system for memory or for a thread, and got none.";
    UncheckedKernel "E5006" "the safe launch cannot check this kernel"
        hint "compile it with Options::check_pointers, or vouch for it with `launch_unchecked`"
        "The library's safe launch runs only kernels that check every access: those in Java or \
         Rust with their checks, and those with raw pointers if these are checked too. It never \
         runs IR text.";
    BadTransfer "E5007" "a view or a transfer does not fit its buffer"
        hint "take a view of the part that is meant"
        "A view lies within its buffer, and both sides of a read, write or copy have one length.";
    BadCall "E5008" "a call to the C library does not keep to its header"
        hint "see tc_host.h"
        "A pointer is NULL where an object is needed, a string is not UTF-8, or a number is none \
         of the header's constants.";
    InvalidAccess "E5010" "memory is accessed outside its buffer"
        hint "check the index against the buffer's length"
        "The interpreter met a load, store or call through a pointer that is outside the buffer it \
         came from, is not aligned, or leads to constant memory. It did not perform the access.";
    DataRace "E5011" "two work-items race on one element"
        hint "give each work-item its own element, or within a group put a barrier between the two"
        "Two work-items use one element, at least one writes it, and nothing orders them. A barrier \
         orders the items of one group; nothing orders different groups, or the iterations of a \
         @Parallel loop. Other devices give unspecified values.";
    DivergentBarrier "E5012" "only part of a work-group or warp reaches a barrier or shuffle"
        hint "move the barrier out of every branch and loop that depends on the work-item"
        "All items of a group must reach the same barrier, in the same iteration of each loop \
         around it, and so must the members of a warp operation. Other devices may hang or give unspecified values.";
    UninitialisedRead "E5013" "memory is read before it is written"
        hint "write the element first; if another work-item does, put a barrier between the two"
        "Local memory starts with unspecified contents on every device, unlike a Java array.";
    InterpreterLimit "E5014" "the interpreter ran into one of its limits"
        hint "see docs/limits.md, or choose another device"
        "The interpreter limits the size of a launch, the depth of calls and the memory allocated.";
    StepLimit "E5015" "the program ran for too many steps"
        hint "look for a loop that never ends, or raise the limit"
        "The interpreter was given a limit on the instructions that it may run, and reached it.";
    NoSuchDevice "E5101" "there is no such device"
        hint "`tc devices` lists them"
        "tc loads a driver's library when it is first needed, and asks it for its devices. The \
         library is missing or does not start, or there are fewer devices than the number given.";
    DriverFailed "E5102" "a call to the device's driver failed"
        hint "the device may be out of memory, or an unchecked kernel may have left its arrays"
        "The driver returned an error. A fault in a kernel often surfaces only at a later call.";
    BeyondDeviceLimit "E5103" "a launch is beyond a limit of the device"
        hint "use smaller arrays or another device; `tc devices` shows the limits"
        "A device limits the size of an array, of a work-group and of a kernel's arguments. A \
         kernel that needs many registers may allow smaller groups than its device does.";
    DriverRefusedSource "E5104" "the driver's compiler refused the generated source"
        hint "please report this with the whole message; another device may work"
        "tc printed source that the driver could not build. The message has its log and the source.";
    NoDriverCompiler "E5105" "there is no compiler for the device"
        hint "install the CUDA toolkit or NVRTC alone, or name its library in TC_NVRTC"
        "NVIDIA's driver comes without a compiler. At the first build, tc loads the newest NVRTC \
         (libnvrtc.so) that suits the GPU and its driver. docs/devices.md says where it looks.";
    DevicePassedOver "W5106" "a GPU is not used, because something failed"
        hint "name the device to see the whole error, or name another to go without it"
        "No device was named, and tc, the GPU's driver or its compiler failed on this one. The \
         work goes to the next GPU or to the CPU, which may be much slower.";
    UntrustedCache "W5107" "the disk cache is not used, because others can change it"
        hint "make the folder yours alone with `chmod -R go-w`, or name another in TC_CACHE_DIR"
        "The cache holds code that tc runs. It is used only if its folders and files belong to \
         you or to root, and nobody else may write to them.";
    KernelCrashed "E5108" "a kernel crashed the process"
        hint "the kernel probably left its arrays; run it without --unchecked to find the line"
        "The system stopped `tc run` while a kernel was running, as it does at an access to \
         memory that is not there. No output file was written.";
    OutputLost "E5109" "what a kernel printed is lost"
        hint "check that standard output is open and has room; a library's caller then calls clearerr(stdout)"
        "The kernel ran to its end, but not all the text of its `printf` calls was written. The \
         output failed, or on a GPU, one launch printed more than tc keeps for it.";

    // The command line.
    WrongArgumentCount "E5200" "the number of arguments is wrong"
        hint "`tc list` shows the kernel's parameters"
        "Each parameter takes one ARG after `--`, in order, except a KernelContext, which takes \
         none.";
    WrongArgumentType "E5201" "an argument does not suit its parameter"
        hint "a scalar takes a number, and an array takes FILE.npy, zeros:N or random:N"
        "A number must be in its parameter's range, and a .npy file must hold the parameter's \
         own element type, or records with the types of its struct. tc converts no number to \
         another type, since that could change the result.";
    ArrayTooLarge "E5202" "an array is too large"
        hint "use a smaller array, or split the work over several runs"
        "As in Java, an array has at most 2,147,483,647 elements. It must also fit in memory.";
    MalformedNpy "E5203" "a file is not a usable .npy file"
        hint "write the array with numpy.save; for a .npz archive, unzip it first"
        "The file is in another format, is cut short, or has more data than its header says.";
    BadLaunchShape "E5204" "the launch's sizes do not fit together"
        hint "leave out --local to have it chosen, or round --global up and guard the kernel"
        "Along each axis, --local must divide --global, and every work-item's id must fit an int.";
    LaunchSizeMismatch "W5205" "--global is missing, or has no effect"
        hint "give --global just when a kernel asks for its work-item's id, as with a KernelContext"
        "A kernel that reads work-item ids runs once for each item of --global, or just once \
         without it. Any other kernel takes its range from its own @Parallel loops.";
    UnwritableOutput "E5206" "an output cannot be written"
        hint "check that the folder exists, is writable and has room"
        "The system refused to write a result. An output file appears whole or not at all, so \
         one that was there before is unchanged.";
    OutputIsInput "E5207" "an output would overwrite an input"
        hint "write to another place"
        "tc never changes an input file. To run on an earlier result, give another --out.";
    BadConstant "E5208" "--const does not suit the kernel"
        hint "name a scalar parameter, or give its position from 0, as `tc list` shows them"
        "--const fixes one scalar parameter to a value of its type. The parameter stays in the \
         signature, and in `tc run` its ARG must be the same value.";
    NoSuchKernel "E5209" "the input does not say which kernel to use"
        hint "`tc list` shows the kernels there; name one after the class or file"
        "The input has no kernel, has none of the name given, or has several where one is needed.";
    UnknownInputKind "E5210" "the input is of a kind that tc does not read"
        hint "give --cp PATH CLASS, or a .class, .ll, .bc, .tcir, .java, .c, .cl, .cu or .rs file"
        "Without --cp, the input is a file whose ending says what it holds. A jar or a folder \
         of classes goes after --cp.";
    NoSuchVariable "E5211" "the kernel uses no variable of that name"
        hint "`tc list` shows each kernel's variables"
        "A variable is memory that the source defines outside its kernels, and that is not `const`. \
         clang turns a `static` one into a constant if neither a kernel nor host code changes it.";

    // Whole programs.
    BadEntryPoint "E5301" "a program has no usable entry point"
        hint "name a function with --entrypoint; it takes (), (argc, argv) or (argc, argv, envp)"
        "A file without kernels runs as a program. Its entry point is main unless another is \
         named, takes what C's main may take, and returns an integer or nothing.";
    KernelOption "E5302" "an option does not suit what is run"
        hint "see docs/programs.md for the options of programs"
        "A program runs once, on the CPU or the interpreter, and has no arrays or launch size. A \
         kernel is named after its file, not with --entrypoint.";

    // The self-test.
    SelftestFailed "E5401" "a device fails the self-test"
        hint "the lines marked FAIL say why; please report them with the file that --json writes"
        "A built-in kernel gave another result than the JVM does, or the device's driver failed, \
         crashed or hung.";

    // Java programs.
    NoJava "E5501" "there is no JDK that can run a TornadoVM program"
        hint "install JDK 21 or later, and name its folder in JAVA_HOME"
        "`tc java` runs the `java` of JAVA_HOME if that is set, and else the one on the PATH. \
         TornadoVM's API needs JDK 21 or later.";
    UnsupportedTask "E5502" "a task graph asks for something that tc does not do"
        hint "docs/taskgraph.md lists what a task graph may do"
        "The task is one of a vendor's library or of a prebuilt file, or the graph's transfers or \
         options do not suit its arguments.";

    // Faults in tc itself.
    Internal "E9001" "tc has a bug"
        hint "please report this with the input; -O0 or --disable-pass may avoid it"
        "tc found that it broke one of its own rules, and stopped rather than give a wrong answer.";
}
