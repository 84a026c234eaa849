//! Runs cuprobe on a staged machine, whatever the real one has. `tests/driver/fake.h` describes
//! the stand-in libraries.

pub mod binaries;
mod fakes;
mod host;
mod link;
mod replay;
mod run;
mod schema;

pub use fakes::{
    CUDA_10_2, CUDA_13, CUDNN_7, CUDNN_8, CUDNN_9, CUDNN_9_14, Cudnn, DRIVER_SOURCES, compiler,
    cuprobe, fake, in_repository,
};
pub use host::{DEFAULT_MODE, EXCLUSIVE_MODE, H100, Host, PROHIBITED_MODE};
pub use replay::{Recording, built_in, recorded};
pub use run::{Report, Run};
pub use schema::assert_fits_the_schema;
