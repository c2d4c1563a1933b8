package tc;

/** A plan's copy of one array. It is on one device at a time, and follows the tasks that use it. */
final class Mirror {
    final HostArray host;
    /** Whether a kernel may have written it since it last equalled the host's array. */
    boolean isDirty;
    private final Plan plan;
    /** This, or the mirror that this is a part of. Only a whole has the three fields below. */
    private Mirror whole = this;
    private long offset;
    private Device device;
    private Handle buffer;
    private boolean isFilled;

    Mirror(Plan plan, HostArray host) {
        this.plan = plan;
        this.host = host;
    }

    long buffer() {
        return whole.buffer.address;
    }

    long offset() {
        return offset;
    }

    boolean isPart() {
        return whole != this;
    }

    boolean isFilled() {
        return whole.isFilled;
    }

    /** Gives it a buffer on {@code wanted}, and moves there what it holds. */
    void placeOn(Device wanted) {
        if (isPart()) {
            whole.placeOn(wanted);
        } else if (device != wanted) {
            Handle fresh = Handle.buffer(wanted, host.size);
            if (isFilled) {
                Native.bufferCopy(fresh.address, buffer.address, host.size);
            }
            dropBuffer();
            device = wanted;
            buffer = fresh;
        }
    }

    /** An array that no transfer has sent is copied when a task first needs it. */
    void fill(Profile profile) {
        if (!isFilled()) {
            whole.send(profile);
        }
    }

    /** It has been placed. */
    void send(Profile profile) {
        if (isPart()) {
            fill(profile);
        }
        long start = profile.now();
        host.copyTo(buffer(), offset);
        profile.sent(host, profile.now() - start);
        noteSent();
    }

    void noteSent() {
        isFilled = !isPart();
        isDirty = false;
    }

    void noteWritten() {
        isDirty = true;
        whole.isDirty = true;
    }

    /** If it has never been on a device, the host's array is up to date. */
    void fetch(Profile profile) {
        if (isFilled()) {
            long start = profile.now();
            host.copyFrom(buffer(), offset);
            profile.fetched(host, profile.now() - start);
            isDirty = false;
        }
    }

    void fetchPart(long start, long bytes) {
        if (isFilled()) {
            host.copyPartFrom(buffer(), offset, start, bytes);
        }
    }

    /** From now on it is the part of {@code source} that starts {@code start} bytes in. */
    void mapOnto(Mirror source, long start) {
        if (source.whole == this || start < 0 || host.size > source.host.size - start) {
            throw Failures.unsupported("cannot map " + host.size + " bytes at " + start + " of an array of "
                    + source.host.size, "map an array onto a part of another that has room for it");
        }
        free();
        long place = source.offset + start;
        // The parts of this one move with it.
        for (Mirror other : plan.mirrors()) {
            if (other.whole == this && other != this) {
                other.whole = source.whole;
                other.offset += place;
            }
        }
        whole = source.whole;
        offset = place;
        plan.layout++;
    }

    void free() {
        dropBuffer();
        isFilled = false;
        isDirty = false;
    }

    private void dropBuffer() {
        if (buffer != null) {
            buffer.free();
            buffer = null;
            device = null;
            plan.layout++;
        }
    }
}
