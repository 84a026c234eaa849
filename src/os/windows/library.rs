//! Opens a DLL, and asks the loader what it has loaded.

use std::error::Error as _;
use std::ffi::{CStr, OsStr, OsString};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, io, ptr};

use libloading::Library;
use libloading::os::windows::{LOAD_LIBRARY_SEARCH_SYSTEM32, LOAD_WITH_ALTERED_SEARCH_PATH};
use windows_sys::Win32::Foundation::{ERROR_MOD_NOT_FOUND, ERROR_PROC_NOT_FOUND, HMODULE};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleFileNameW, GetModuleHandleExW,
};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::names::{LIBRARY_NOT_FOUND, SYMBOL_NOT_FOUND};
use crate::os::{RealPath, wheel_dll_folders};

const MAX_PATH_LENGTH: usize = 32_768;
const MAX_MODULES: usize = 1024;

/// A bare name is one of the driver's, in `System32`.
///
/// # Safety
/// This runs the library's initialisers, whatever they do.
pub unsafe fn open(name: &OsStr) -> Result<Library, String> {
    // The loader wants backslashes where it is to search beside the file.
    let path: PathBuf = Path::new(name).components().collect();
    let flags = match path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        Some(folder) => {
            put_on_the_path(folder);
            LOAD_WITH_ALTERED_SEARCH_PATH
        }
        None => LOAD_LIBRARY_SEARCH_SYSTEM32,
    };
    // Safety: passed on from the caller.
    let opened = unsafe { libloading::os::windows::Library::load_with_flags(&path, flags) };
    // Windows's own words are in the user's language, and name no file.
    let code = io::Error::last_os_error().raw_os_error().map(i32::cast_unsigned);
    opened.map(Into::into).map_err(|error| {
        let reason = match code {
            Some(ERROR_MOD_NOT_FOUND) => format!("it, or a DLL that it needs, {LIBRARY_NOT_FOUND}"),
            Some(ERROR_PROC_NOT_FOUND) => SYMBOL_NOT_FOUND.into(),
            _ => error.source().map_or(error.to_string(), ToString::to_string),
        };
        format!("{}: {reason}", path.display())
    })
}

/// cuDNN opens its parts and cuBLAS by their names, so frameworks do this for it.
fn put_on_the_path(folder: &Path) {
    let own = [folder.to_owned()].into_iter().chain(wheel_dll_folders(folder));
    let earlier = env::var_os("PATH").unwrap_or_default();
    let all: indexmap::IndexSet<_> = own.chain(env::split_paths(&earlier)).collect();
    if let Ok(all) = env::join_paths(all) {
        // Safety: on Windows, any thread may change the environment.
        unsafe { env::set_var("PATH", all) };
    }
}

/// The file that really provides `function`, with links followed.
pub fn file_with(library: &Library, function: &CStr) -> Option<PathBuf> {
    let mut module = ptr::null_mut();
    // Safety: the address is only looked up, and the pointer is to a live handle.
    let is_found = unsafe {
        let address = *library.get::<*const u16>(function).ok()?;
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address, &mut module) != 0
    };
    is_found.then(|| file_of(module))?
}

/// The DLLs in this process whose names start with `prefix`.
pub fn loaded_files(prefix: &str) -> Vec<String> {
    let (mut modules, mut size) = (vec![ptr::null_mut(); MAX_MODULES], 0);
    let room = size_of_val(&modules[..]) as u32;
    // Safety: the list has the size given.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut size) };
    let files = modules.into_iter().take(size as usize / size_of::<HMODULE>()).filter_map(file_of);
    let is_wanted = |file: &PathBuf| {
        file.file_name().is_some_and(|it| it.to_string_lossy().starts_with(prefix))
    };
    files.filter(is_wanted).map(|file| file.display().to_string()).collect()
}

fn file_of(module: HMODULE) -> Option<PathBuf> {
    let mut name = vec![0; MAX_PATH_LENGTH];
    // Safety: the buffer has the length given, and a stale handle only makes the call fail.
    let length = unsafe { GetModuleFileNameW(module, name.as_mut_ptr(), MAX_PATH_LENGTH as u32) };
    Path::new(&OsString::from_wide(name.get(..length as usize)?)).real_path().ok()
}
