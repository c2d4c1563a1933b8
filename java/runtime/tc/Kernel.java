package tc;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A method, compiled for one device and for arguments of certain classes. */
final class Kernel {
    /** An array whose path ends in a number is a field that the kernel assigns. */
    record Param(Path path, boolean isScalar, boolean isFloat, boolean isWritten, boolean isReduced) {
        boolean isAssignedField() {
            return !isScalar && path.field() != null && path.field().getType().isPrimitive();
        }
    }

    final Device device;
    final int flags;
    final Handle handle;
    final Param[] params;
    final boolean takesGrid;
    /** Whether it depends on any field, and so on something that may change between executions. */
    final boolean readsFields;
    final boolean assignsFields;
    private final Answers.Fact[] facts;
    private final Set<String> shownWarnings = new HashSet<>();

    Kernel(Code code, Device device, int flags, Object[] arguments) {
        this.device = device;
        this.flags = flags;
        Answers answers = new Answers(code.loader, arguments);
        try {
            handle = new Handle(Handle.Kind.KERNEL,
                    Native.kernelCompile(device.handle(), code.owner, code.method, flags, answers));
        } finally {
            // What went wrong in an answer is the cause of whatever the compiler made of that.
            answers.rethrow();
        }
        facts = answers.facts.toArray(new Answers.Fact[0]);
        takesGrid = Native.kernelTakesGrid(handle.address);
        boolean reads = false;
        boolean assigns = false;
        List<Param> all = new ArrayList<>();
        long[] declared;
        while ((declared = Native.kernelParam(handle.address, all.size())) != null) {
            Path path = answers.path(Native.kernelPath(handle.address, all.size()));
            Param param = new Param(path, declared[0] == Native.PARAM_SCALAR, declared[1] >= Native.TYPE_F16,
                    declared[2] != 0, declared[2] != 0 && code.reducesInto(path, answers.reducing));
            all.add(param);
            reads |= path.field() != null;
            assigns |= param.isAssignedField();
        }
        for (Answers.Fact fact : facts) {
            reads |= fact.path().field() != null;
        }
        params = all.toArray(new Param[0]);
        readsFields = reads;
        assignsFields = assigns;
    }

    boolean suits(Object[] arguments) {
        for (Answers.Fact fact : facts) {
            if (!fact.holdsFor(arguments)) {
                return false;
            }
        }
        return true;
    }

    /** Shows the warnings that are new. With a {@code title}, also prints the source and the remarks. */
    synchronized void report(String title) {
        long report = Native.kernelReport(handle.address);
        try {
            String text;
            for (int index = 0; (text = Native.reportWarning(report, index)) != null; index++) {
                if (shownWarnings.add(text)) {
                    System.err.println(text);
                }
            }
            if (title != null) {
                StringBuilder listing = new StringBuilder("// " + title + " on " + device.name + "\n");
                for (int index = 0; (text = Native.reportRemark(report, index)) != null; index++) {
                    listing.append("// ").append(text.replace("\n", "\n// ")).append('\n');
                }
                String source = Native.reportSource(report);
                System.out.println(listing.append(source != null ? source
                        : "// This device takes no source; `tc emit` prints it for one that does."));
            }
        } finally {
            Native.reportFree(report);
            Reference.reachabilityFence(this);
        }
    }
}
