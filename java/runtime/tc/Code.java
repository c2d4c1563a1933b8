package tc;

import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import uk.ac.manchester.tornado.api.annotations.Reduce;

/** The method behind a task's function, and the kernels that have been compiled from it. */
final class Code {
    /** Past this many kernels, the oldest is dropped. */
    private static final int MAX_KERNELS = 32;
    private static final String TASK_TYPES = "uk.ac.manchester.tornado.api.common.TornadoFunctions$";

    private static final ClassValue<Code> OF_CLASS = new ClassValue<>() {
        @Override
        protected Code computeValue(Class<?> type) {
            return new Code(type);
        }
    };

    final String owner;
    /** With its descriptor. */
    final String method;
    final ClassLoader loader;
    /** The values that a lambda has captured, or null for any other object, which is itself passed. */
    private final Field[] captured;
    private final List<Kernel> kernels = new ArrayList<>();

    private Code(Class<?> type) {
        loader = type.getClassLoader();
        if (!type.isHidden()) {
            captured = null;
            owner = type.getName();
            method = "apply(" + "Ljava/lang/Object;".repeat(arity(type)) + ")V";
            return;
        }
        String[] target = targetOf(type);
        owner = target[0];
        method = target[1] + target[2];
        List<Field> fields = new ArrayList<>();
        for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers())) {
                fields.add(field);
            }
        }
        captured = new Field[fields.size()];
        for (Field field : fields) {
            if (!field.getName().startsWith("arg$") || !field.trySetAccessible()) {
                throw Failures.unsupported("tc may not read what a lambda of " + owner + " has captured",
                        "open its package with --add-opens, or pass the values as arguments");
            }
            captured[Integer.parseInt(field.getName().substring(4)) - 1] = field;
        }
    }

    static Code of(Object function) {
        Native.load();
        return OF_CLASS.get(function.getClass());
    }

    /** A lambda's class calls its target, and apart from that only boxes and unboxes. */
    private static String[] targetOf(Class<?> lambda) {
        List<String[]> members = new ArrayList<>();
        Native.membersNamedBy(lambda, members);
        List<String[]> targets = new ArrayList<>();
        for (String[] member : members) {
            if (member[2].startsWith("(") && !member[0].startsWith("java/")) {
                targets.add(member);
            }
        }
        if (targets.size() != 1 || targets.get(0)[1].equals("<init>")) {
            throw Failures.unsupported("tc cannot tell which of the program's methods " + lambda.getName() + " runs",
                    "give a lambda, or a reference to a method that is not the JDK's");
        }
        return targets.get(0);
    }

    private static int arity(Class<?> type) {
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Class<?> face : each.getInterfaces()) {
                for (Method method : face.getMethods()) {
                    if (method.getDeclaringClass().getName().startsWith(TASK_TYPES)) {
                        return method.getParameterCount();
                    }
                }
            }
        }
        throw Failures.unsupported(type.getName() + " is no task", "give a lambda or a method reference");
    }

    /** Whether {@code path} is an argument that is marked {@code @Reduce}, if one of {@code classes} has the method. */
    boolean reducesInto(Path path, List<Class<?>> classes) {
        for (Class<?> type : classes) {
            for (Method each : type.getDeclaredMethods()) {
                MethodType declared = MethodType.methodType(each.getReturnType(), each.getParameterTypes());
                if (!type.getName().equals(owner.replace('/', '.'))
                        || !method.equals(each.getName() + declared.toMethodDescriptorString())) {
                    continue;
                }
                int first = Modifier.isStatic(each.getModifiers()) ? 0 : 1;
                for (int index = 0; index < each.getParameterCount(); index++) {
                    if (path.isArgument(first + index)) {
                        return each.getParameters()[index].isAnnotationPresent(Reduce.class);
                    }
                }
            }
        }
        return false;
    }

    /** The method's arguments, for a task's function followed by the task's own. */
    Object[] argumentsFor(Object[] given) {
        if (captured == null) {
            return given.clone();
        }
        Object[] arguments = new Object[captured.length + given.length - 1];
        for (int index = 0; index < captured.length; index++) {
            arguments[index] = Path.read(captured[index], given[0]);
        }
        System.arraycopy(given, 1, arguments, captured.length, given.length - 1);
        return arguments;
    }

    /**
     * No lock is held while a kernel is compiled or tested. Both read static fields, and so may wait
     * for a class that another thread initialises.
     */
    Kernel kernelFor(Device device, Object[] arguments) {
        int flags = Settings.kernelFlags();
        Kernel[] known;
        synchronized (this) {
            known = kernels.toArray(new Kernel[0]);
        }
        for (Kernel kernel : known) {
            if (kernel.device == device && kernel.flags == flags && kernel.suits(arguments)) {
                return kernel;
            }
        }
        Kernel kernel = new Kernel(this, device, flags, arguments);
        synchronized (this) {
            if (kernels.size() == MAX_KERNELS) {
                kernels.remove(0);
            }
            kernels.add(kernel);
        }
        return kernel;
    }

    @Override
    public String toString() {
        return owner.replace('/', '.') + "." + method.substring(0, method.indexOf('('));
    }
}
