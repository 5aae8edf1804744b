//! Compiled kernels kept between runs. Whatever goes wrong here only costs a compilation.
//!
//! An entry is a file named by the hash of its key. It holds a checksum of the key and the binary,
//! then the binary.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use gridloom_backends::BinaryCache;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::device::lock;

const MAX_BYTES: u64 = 256 << 20;

/// Marks the files that are ours to delete, since the folder may hold others.
const EXTENSION: &str = "gridloom-kernel";

/// The outer `None` means that nothing has chosen yet, and the inner one that the cache is off.
static FOLDER: Mutex<Option<Option<PathBuf>>> = Mutex::new(None);

/// Keeps compiled kernels in `folder` from now on, or with `None`, not on disk at all.
///
/// This takes precedence over `GRIDLOOM_CACHE`. A folder that cannot be used is not an error. Its
/// entries are code that this process runs, so use no folder that untrusted users can write to.
pub fn set_kernel_cache(folder: Option<&Path>) {
    *lock(&FOLDER) = Some(folder.map(Path::to_owned));
}

pub(in crate::device) fn set_default_folder(folder: Option<PathBuf>) {
    lock(&FOLDER).get_or_insert(folder);
}

/// The cache as one compilation sees it.
pub(in crate::device) struct DiskCache {
    folder: PathBuf,
    max_bytes: u64,
    hit: Cell<bool>,
}

impl DiskCache {
    pub fn current() -> Option<Self> {
        let folder = lock(&FOLDER).clone().flatten()?;
        Some(Self { folder, max_bytes: MAX_BYTES, hit: Cell::new(false) })
    }

    /// Whether the back end loaded a binary and had no need to replace it.
    pub fn was_hit(&self) -> bool {
        self.hit.get()
    }

    fn path(&self, key: &str) -> PathBuf {
        let hash = xxh3_128(format!("{}\n{key}", env!("CARGO_PKG_VERSION")).as_bytes());
        self.folder.join(format!("{hash:032x}.{EXTENSION}"))
    }

    fn read(&self, key: &str) -> io::Result<Vec<u8>> {
        let mut file = File::open(self.path(key))?;
        let (mut stored_checksum, mut binary) = ([0; 16], Vec::new());
        file.read_exact(&mut stored_checksum)?;
        (&file).take(self.max_bytes).read_to_end(&mut binary)?;
        if stored_checksum != checksum(key, &binary) {
            return Err(io::Error::other("the entry is damaged"));
        }
        // Eviction goes by this time, which Windows sets only through a handle that can write. A
        // read-only cache is still worth reading.
        let writable = File::options().write(true).open(self.path(key));
        writable.and_then(|file| file.set_modified(SystemTime::now())).ok();
        Ok(binary)
    }

    fn write(&self, key: &str, binary: &[u8]) -> io::Result<()> {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        static WRITTEN_BYTES: AtomicU64 = AtomicU64::new(0);

        fs::create_dir_all(&self.folder)?;
        let (path, serial) = (self.path(key), WRITES.fetch_add(1, Ordering::Relaxed));
        let draft = path.with_extension(format!("{}-{serial}.{EXTENSION}", std::process::id()));
        fs::write(&draft, [&checksum(key, binary), binary].concat())
            .and_then(|()| fs::rename(&draft, &path))
            .inspect_err(|_| drop(fs::remove_file(&draft)))?;

        // Listing the folder is slow, so it is done at the first write and then now and again.
        let (bytes, stretch) = (binary.len() as u64, self.max_bytes / 16);
        let before = WRITTEN_BYTES.fetch_add(bytes, Ordering::Relaxed);
        if before == 0 || before / stretch != (before + bytes) / stretch {
            self.evict(self.max_bytes - stretch)?;
        }
        Ok(())
    }

    /// Keeps the most recently used entries that fit in `bytes`.
    fn evict(&self, bytes: u64) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            let (path, metadata) = (entry.path(), entry.metadata().ok()?);
            (path.extension()? == EXTENSION).then_some((metadata.modified().ok()?, metadata, path))
        };
        let mut entries: Vec<_> =
            fs::read_dir(&self.folder)?.flatten().filter_map(describe).collect();
        entries.sort_by_key(|(used, ..)| std::cmp::Reverse(*used));
        let mut total = 0;
        for (_, metadata, path) in entries {
            total += metadata.len();
            if total > bytes {
                // Another process may have got there first.
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

fn checksum(key: &str, binary: &[u8]) -> [u8; 16] {
    let mut hasher = Xxh3::new();
    hasher.update(key.as_bytes());
    hasher.update(binary);
    hasher.digest128().to_le_bytes()
}

impl BinaryCache for DiskCache {
    fn load(&self, key: &str) -> Option<Vec<u8>> {
        let binary = self.read(key).inspect_err(|error| tracing::trace!(%error, "cache miss")).ok();
        self.hit.set(binary.is_some());
        binary
    }

    fn store(&self, key: &str, binary: &[u8]) {
        self.hit.set(false);
        if let Err(error) = self.write(key, binary) {
            tracing::debug!(%error, folder = %self.folder.display(), "cannot cache a kernel");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(folder: &Path) -> DiskCache {
        DiskCache { folder: folder.join("kernels"), max_bytes: 16_000, hit: Cell::new(false) }
    }

    #[test]
    fn an_entry_serves_only_its_own_key() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(folder.path());
        cache.store("one", b"binary");
        assert_eq!(cache.load("one").as_deref(), Some(&b"binary"[..]));
        fs::copy(cache.path("one"), cache.path("two")).unwrap();
        assert_eq!(cache.load("two"), None);
    }

    #[test]
    fn a_hit_counts_as_a_use() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(folder.path());
        cache.store("key", b"binary");
        let entry = File::options().write(true).open(cache.path("key")).unwrap();
        entry.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        cache.load("key").unwrap();
        assert!(entry.metadata().unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH);
    }

    #[test]
    fn any_damage_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(folder.path());
        cache.store("key", b"binary");
        let entry = fs::read(cache.path("key")).unwrap();
        for position in 0..entry.len() {
            let mut flipped = entry.clone();
            flipped[position] ^= 1;
            for damaged in [&flipped, &entry[..position]] {
                fs::write(cache.path("key"), damaged).unwrap();
                assert_eq!(cache.load("key"), None);
            }
        }
    }

    #[test]
    fn it_stays_within_its_size_and_spares_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(folder.path());
        fs::create_dir(&cache.folder).unwrap();
        fs::write(cache.folder.join("notes.txt"), "").unwrap();
        (0..100).for_each(|key| cache.store(&key.to_string(), &[0; 1000]));
        let size = |file: io::Result<fs::DirEntry>| file.unwrap().metadata().unwrap().len();
        let total: u64 = fs::read_dir(&cache.folder).unwrap().map(size).sum();
        assert!((10_000..=16_000).contains(&total), "{total}");
        assert!(cache.folder.join("notes.txt").exists());
    }
}
