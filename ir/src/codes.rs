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

    // Targets.
    UnsupportedOnTarget "E4001" "the target cannot express an operation"
        hint "choose another target or device"
        "The kernel is valid, but uses something that this target or device does not have.";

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
    InvalidAccess "E5010" "memory is accessed outside its buffer"
        hint "check the index against the buffer's length"
        "The interpreter met a load, store or call through a pointer that is outside the buffer it \
         came from, is not aligned, or leads to constant memory. It did not perform the access.";
    DataRace "E5011" "two work-items race on one element"
        hint "give each work-item its own element, or within a group put a barrier between the two"
        "Two work-items use one element, at least one writes it, and nothing orders them. A barrier \
         orders the items of one group; nothing orders different groups. Other devices give \
         unspecified values.";
    DivergentBarrier "E5012" "only part of a work-group reaches a barrier"
        hint "move the barrier out of every branch and loop that depends on the work-item"
        "All items of a group must reach the same barrier, in the same iteration of each loop \
         around it. Other devices may hang or give unspecified values.";
    UninitialisedRead "E5013" "memory is read before it is written"
        hint "write the element first; if another work-item does, put a barrier between the two"
        "Local memory starts with unspecified contents on every device, unlike a Java array.";
    InterpreterLimit "E5014" "the interpreter ran into one of its limits"
        hint "see docs/limits.md, or choose another device"
        "The interpreter limits the size of a launch, the depth of calls and the memory allocated.";
    StepLimit "E5015" "the program ran for too many steps"
        hint "look for a loop that never ends, or raise the limit"
        "The interpreter was given a limit on the instructions that it may run, and reached it.";

    // Faults in tc itself.
    Internal "E9001" "tc has a bug"
        hint "please report this with the input; -O0 or --disable-pass may avoid it"
        "tc found that it broke one of its own rules, and stopped rather than give a wrong answer.";
}
