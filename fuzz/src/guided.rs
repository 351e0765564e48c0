//! libFuzzer, run from inside a test so that it reaches parsers that are private.

use std::ffi::{CString, c_char, c_int};
use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs};

type Property = Box<dyn Fn(&[u8]) + Send + Sync>;
type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

static PROPERTY: OnceLock<Property> = OnceLock::new();

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PROPERTY.wait()(bytes));

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(count: *mut c_int, arguments: *mut *mut *mut c_char, callback: Callback) -> c_int;
    fn LLVMFuzzerTestOneInput(bytes: *const u8, length: usize) -> c_int;
}

/// Ends the process, so it serves one test.
pub fn explore(samples: &[&[u8]], property: impl Fn(&[u8]) + Send + Sync + 'static) {
    let [corpus, flags] = ["FUZZ_CORPUS", "FUZZ_FLAGS"].map(|name| env::var(name).expect("fuzz/run sets it"));
    for (number, sample) in samples.iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("sample-{number}")), sample).expect("the corpus takes files");
    }
    PROPERTY.get_or_init(|| Box::new(property));
    let findings = format!("-artifact_prefix={corpus}.");
    let words = ["fuzz", &findings, &corpus].into_iter().chain(flags.split_whitespace());
    let mut arguments: Vec<_> = words.map(|word| CString::new(word).expect("it has no NUL").into_raw()).collect();
    // SAFETY: the count is that of the arguments, which end in NUL and outlive the call.
    unsafe {
        LLVMFuzzerRunDriver(&mut (arguments.len() as c_int), &mut arguments.as_mut_ptr(), LLVMFuzzerTestOneInput)
    };
}
