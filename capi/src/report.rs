//! What compiling a kernel has had to say.

use std::ffi::{CString, c_char};
use std::ptr::null;

use crate::boundary::{Error, Out, Status, c_string, create, object};
use crate::launch::KernelHandle;

pub struct Report {
    warnings: Vec<Error>,
    remarks: Vec<CString>,
    /// Each with the string that its name points into.
    stages: Vec<(Stage, CString)>,
    source: Option<CString>,
}

#[repr(C)]
pub struct Stage {
    name: *const c_char,
    pub nanoseconds: u64,
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_kernel_report(kernel: Option<&KernelHandle>, out: Out<Report>) -> Status {
    create(out, || {
        let kernel = &object(kernel, "kernel")?.kernel;
        let report = kernel.report();
        let stages = report.timings.iter().map(|(name, time)| {
            let name = c_string(name);
            (Stage { name: name.as_ptr(), nanoseconds: time.as_nanos() as u64 }, name)
        });
        Ok(Report {
            stages: stages.collect(),
            warnings: report.warnings.into_iter().map(Error::from).collect(),
            remarks: report.remarks.iter().map(|remark| c_string(remark)).collect(),
            source: kernel.source().map(|source| c_string(&source)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_report_warning(report: Option<&Report>, index: usize) -> Option<&Error> {
    report?.warnings.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_report_remark(report: Option<&Report>, index: usize) -> *const c_char {
    report.and_then(|report| report.remarks.get(index)).map_or(null(), |remark| remark.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_report_stage(report: Option<&Report>, index: usize) -> Option<&Stage> {
    report?.stages.get(index).map(|(stage, _)| stage)
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_report_source(report: Option<&Report>) -> *const c_char {
    report.and_then(|report| report.source.as_ref()).map_or(null(), |source| source.as_ptr())
}
