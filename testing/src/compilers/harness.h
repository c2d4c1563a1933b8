// Runs kernels on the host. The items of a group are coroutines, which take turns at barriers.
#include <mock>
#include <ucontext.h>

extern "C" long read(int, void*, unsigned long);
extern "C" long write(int, const void*, unsigned long);
extern "C" unsigned alarm(unsigned) noexcept;

namespace mock {

Item item;

constexpr int MAX_GROUP = 256, STACK = 1 << 17;
static ucontext_t scheduler, items[MAX_GROUP];
static char stacks[MAX_GROUP][STACK];
static bool finished[MAX_GROUP];
static int current;
static void (*running)();

void barrier() { swapcontext(&items[current], &scheduler); }

static uint3 place(unsigned number, uint3 size) {
    return {number % size.x, number / size.x % size.y, number / size.x / size.y};
}

static void run_group(int count) {
    for (int i = 0; i < count; i++) {
        getcontext(&items[i]);
        items[i].uc_stack.ss_sp = stacks[i];
        items[i].uc_stack.ss_size = STACK;
        items[i].uc_link = &scheduler;
        makecontext(&items[i], [] { running(); finished[current] = true; }, 0);
        finished[i] = false;
    }
    while (!finished[0]) {
        for (current = 0; current < count; current++) {
            uint3 id = item.local_id = place(current, item.local_size);
            uint3 group = item.group_id, size = item.local_size;
            item.global_id = {group.x * size.x + id.x, group.y * size.y + id.y, group.z * size.z + id.z};
            swapcontext(&scheduler, &items[current]);
            // Some items are at a barrier that others never reach.
            if (finished[current] != finished[0]) __builtin_trap();
        }
    }
}

static void launch(uint3 global, uint3 local, void (*entry)()) {
    running = entry;
    item.global_size = global;
    item.local_size = local;
    item.groups = {global.x / local.x, global.y / local.y, global.z / local.z};
    for (unsigned group = 0; group < item.groups.x * item.groups.y * item.groups.z; group++) {
        item.group_id = place(group, item.groups);
        run_group(local.x * local.y * local.z);
    }
}

// Becomes a pointer to whatever the kernel expects.
struct Buffer {
    void* bytes;
    template <class T> operator T*() const { return (T*)(unsigned long)bytes; }
};

}  // namespace mock
