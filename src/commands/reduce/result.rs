//! What `reduce` found, which is its JSON.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cuda::Status;
use crate::finding::Cause;
use crate::gpu::GpuRun;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReduceResult {
    #[serde(flatten)]
    pub run: GpuRun,
    /// `None` if the file did not fail each time.
    pub reduced: Option<Reduced>,
    pub fault: Option<Fault>,
    /// Where in a library the module was.
    pub module_offset: Option<usize>,
    /// The first few kernels that are left, by the names that they had.
    pub kernels: Vec<String>,
    pub ending: Ending,
    /// The files that were written.
    pub emitted: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Reduced {
    pub path: String,
    pub bytes_before: usize,
    pub bytes_after: usize,
    /// How many times the driver or the test was given a file.
    pub trials: usize,
}

/// What must stay the same as the file shrinks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[schemars(rename = "ReducedFault")]
pub enum Fault {
    /// `stage` is `load` or `lookup`, and `message` the compiler's first error.
    Status {
        stage: String,
        code: i32,
        message: Option<String>,
        /// Without a message, whether the image was predicted to load.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        should_load: Option<bool>,
        /// If it was not, the cause.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        predicted_cause: Option<Cause>,
    },
    Crash {
        stage: String,
        ending: String,
    },
    Hang {
        stage: String,
    },
    Slow {
        seconds: f64,
    },
    Test {
        command: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[schemars(rename = "ReduceEnding")]
pub enum Ending {
    /// No further cut keeps the fault.
    Finished,
    TimeLimit,
    /// The load is too near the limit of `--slower-than` to tell what a cut does.
    BarelySlow,
    Interrupted,
    /// The machine, and not the file, made a trial fail.
    Error {
        reason: String,
    },
    NoFault {
        instead: String,
    },
    /// The same file showed the fault in only some of its tries.
    Intermittent {
        shown: usize,
        tries: usize,
    },
}

impl ReduceResult {
    pub fn new(run: GpuRun, ending: Ending) -> Self {
        let (kernels, emitted) = (Vec::new(), Vec::new());
        Self { run, reduced: None, fault: None, module_offset: None, kernels, ending, emitted }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status { stage, code, message, .. } => {
                write!(f, "{} at {stage}", Status::driver(*code))?;
                message.iter().try_for_each(|message| write!(f, ": {message}"))
            }
            Self::Crash { stage, ending } => write!(f, "the process {ending} at {stage}"),
            Self::Hang { stage } => write!(f, "the driver hangs at {stage}"),
            Self::Slow { seconds } => write!(f, "loading takes over {seconds} s"),
            Self::Test { command } => write!(f, "this test exits 0: {command}"),
        }
    }
}
