package hunt;

/** The classes and methods that the hunt's random kernels use. */
final class Things {
    static final int[] PRIMES = {2, 3, 5, 7, 11, 13, 17, 19};
    static final Shape UNIT = new Rectangle(1, 1);

    private Things() {}

    static int at(int[] array, int index) {
        return array[Math.floorMod(index, array.length)];
    }

    static int atOrZero(int[] array, int index) {
        return index >= 0 && index < array.length ? array[index] : 0;
    }

    static int clamp(int index, int length) {
        return Math.max(0, Math.min(index, length - 1));
    }

    static int twice(Step step, int value) {
        return step.apply(step.apply(value));
    }

    interface Step {
        int apply(int value);

        default Step then(Step next) {
            return value -> next.apply(apply(value));
        }
    }

    record Pair(int left, long right) {
        Pair swapped() {
            return new Pair((int) right, left);
        }
    }

    enum Mode {
        ADD(1),
        MIX(31),
        DROP(-7) {
            @Override
            int apply(int value) {
                return value >> 3;
            }
        };

        final int weight;

        Mode(int weight) {
            this.weight = weight;
        }

        int apply(int value) {
            return value * weight + ordinal();
        }
    }

    static final class Point {
        float x;
        int tag;
        byte flags;

        Point(float x, int tag) {
            this.x = x;
            this.tag = tag;
        }

        Point plus(Point other) {
            return new Point(x + other.x, tag ^ other.tag);
        }

        Point scale(float factor) {
            x *= factor;
            flags += 100;
            return this;
        }
    }

    static final class Box {
        final int[] cells = new int[4];
        Point corner;
        int count;

        Box(Point corner) {
            this.corner = corner;
        }

        void push(int value) {
            cells[count++ & 3] = value;
        }
    }

    abstract static class Shape {
        abstract int area();

        int grown(int margin) {
            return area() + margin;
        }
    }

    static class Rectangle extends Shape {
        final int width;
        final int height;

        Rectangle(int width, int height) {
            this.width = width;
            this.height = height;
        }

        @Override
        int area() {
            return width * height;
        }
    }

    static final class Frame extends Rectangle {
        final Shape hole;

        Frame(int side, int holeSide) {
            super(side, side);
            hole = new Disc(holeSide);
        }

        @Override
        int grown(int margin) {
            return super.grown(margin) - hole.area();
        }
    }

    static final class Disc extends Shape {
        final float radius;

        Disc(float radius) {
            this.radius = radius;
        }

        @Override
        int area() {
            return (int) (3.14f * radius * radius);
        }
    }
}
