package uk.ac.manchester.tornado.api;

import java.util.Collection;
import java.util.Set;
import uk.ac.manchester.tornado.api.common.LibraryTaskDescriptor;
import uk.ac.manchester.tornado.api.common.TaskPackage;
import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.enums.ProfilerMode;
import uk.ac.manchester.tornado.api.enums.TornadoVMBackendType;
import uk.ac.manchester.tornado.api.profiler.ProfilerInterface;
import uk.ac.manchester.tornado.api.runtime.ExecutorFrame;

/** Stand-in: the methods that a program can reach. */
public interface TornadoTaskGraphInterface extends ProfilerInterface {
    void addTask(TaskPackage task);

    void addPrebuiltTask(TaskPackage task);

    void addLibraryTask(String id, LibraryTaskDescriptor descriptor);

    void transferToDevice(int mode, Object... objects);

    void transferToHost(int mode, Object... objects);

    void consumeFromDevice(String producer, Object... objects);

    void consumeFromDevice(Object... objects);

    TornadoTaskGraphInterface createImmutableTaskGraph();

    String getTaskGraphName();

    Set<Object> getArgumentsLookup();

    Collection<?> getOutputs();

    TornadoTaskGraphInterface execute(ExecutorFrame frame);

    void withPreCompilation(ExecutorFrame frame);

    void waitOn();

    boolean isFinished();

    void syncRuntimeTransferToHost(Object... objects);

    void syncRuntimeTransferToHost(Object object, long offset, long bytes);

    void mapOnDeviceMemoryRegion(Object part, Object whole, long firstElement, TornadoTaskGraphInterface source);

    void freeDeviceMemory();

    long getCurrentDeviceMemoryUsage();

    TornadoDevice getDevice();

    void setDevice(TornadoDevice chosen);

    void setDevice(String task, TornadoDevice chosen);

    void withGridScheduler(GridScheduler given);

    boolean isGridRegistered();

    void updateObjectAccess();

    void withBatch(String size);

    void withMemoryLimit(String size);

    void withoutMemoryLimit();

    void withPrintKernel();

    void withoutPrintKernel();

    void withThreadInfo();

    void withoutThreadInfo();

    void enableProfiler(ProfilerMode mode);

    void dumpProfiles();

    void clearProfiles();

    void setLastExecutedTaskGraph(TornadoTaskGraphInterface last);

    void useDefaultThreadScheduler(boolean use);

    void withCompilerFlags(TornadoVMBackendType backend, String flags);

    void withCUDAGraph();

    void withConcurrentDevices();

    void withoutConcurrentDevices();

    void withIntraPlanConcurrency();

    void withoutIntraPlanConcurrency();

    void withStagedTransfers();

    void withoutStagedTransfers();
}
