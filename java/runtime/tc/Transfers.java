package tc;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;

/** The transfers of a graph. Each names an object, and so stands for all the arrays in that. */
final class Transfers {
    enum Kind { SEND_FIRST, SEND_ALWAYS, FETCH_ALWAYS, ON_DEMAND }

    record Transfer(Kind kind, Object object) {}

    /** The compiler follows no more fields than this from an argument. */
    private static final int MAX_DEPTH = 8;

    private static final ClassValue<List<Field>> REFERENCES = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> owner = type; owner != null && owner.getClassLoader() != null; owner = owner.getSuperclass()) {
                for (Field field : owner.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()
                            && field.trySetAccessible()) {
                        fields.add(field);
                    }
                }
            }
            return fields;
        }
    };

    private final List<Transfer> all = new ArrayList<>();
    /** Whether any names an object whose fields may come to lead to other arrays. */
    private boolean hasObjects;

    Transfers copy() {
        Transfers copy = new Transfers();
        copy.all.addAll(all);
        copy.hasObjects = hasObjects;
        return copy;
    }

    void add(int mode, boolean isToDevice, Object[] objects) {
        Kind kind;
        if (mode == DataTransferMode.EVERY_EXECUTION) {
            kind = isToDevice ? Kind.SEND_ALWAYS : Kind.FETCH_ALWAYS;
        } else if (mode == DataTransferMode.FIRST_EXECUTION) {
            // No program is served by an output that stays behind, so it comes back every time.
            kind = isToDevice ? Kind.SEND_FIRST : Kind.FETCH_ALWAYS;
        } else if (mode == DataTransferMode.UNDER_DEMAND) {
            kind = Kind.ON_DEMAND;
        } else {
            throw Failures.unsupported(mode + " is no mode of transfer", "use a constant of DataTransferMode");
        }
        for (Object object : objects) {
            boolean isArray = object != null && HostArray.isOne(object);
            boolean isNumber = !isArray && (object instanceof Number || object instanceof Boolean
                    || object instanceof Character);
            if (object == null || isNumber && !isToDevice) {
                throw Failures.unsupported("cannot transfer " + object + (isToDevice ? " to a device" : " to the host"),
                        "transfer arrays, or objects that have some");
            } else if (!isNumber && !(object instanceof KernelContext)) {
                all.add(new Transfer(kind, object));
                hasObjects |= !isArray;
            }
        }
    }

    /** One transfer for each array. That is {@code before} itself if nothing has changed. */
    List<Transfer> ofArrays(List<Transfer> before) {
        if (!hasObjects) {
            return all;
        }
        List<Transfer> transfers = new ArrayList<>();
        for (Transfer transfer : all) {
            for (Object array : arraysIn(transfer.object)) {
                transfers.add(new Transfer(transfer.kind, array));
            }
        }
        boolean isSame = before != null && before.size() == transfers.size();
        for (int index = 0; isSame && index < transfers.size(); index++) {
            isSame = before.get(index).object == transfers.get(index).object
                    && before.get(index).kind == transfers.get(index).kind;
        }
        return isSame ? before : transfers;
    }

    List<Object> outputs() {
        List<Object> outputs = new ArrayList<>();
        for (Transfer transfer : all) {
            if (transfer.kind == Kind.FETCH_ALWAYS) {
                outputs.add(transfer.object);
            }
        }
        return outputs;
    }

    static List<Object> arraysIn(Object root) {
        List<Object> arrays = new ArrayList<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));
        List<Object> level = Collections.singletonList(root);
        for (int depth = 0; depth <= MAX_DEPTH && !level.isEmpty(); depth++) {
            List<Object> next = new ArrayList<>();
            for (Object object : level) {
                if (object == null || !seen.add(object)) {
                    continue;
                } else if (HostArray.isOne(object)) {
                    arrays.add(object);
                    continue;
                }
                for (Field field : REFERENCES.get(object.getClass())) {
                    next.add(Path.read(field, object));
                }
            }
            level = next;
        }
        return arrays;
    }
}
