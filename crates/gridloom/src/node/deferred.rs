//! Data that is made when it is first used.

use std::sync::{Mutex, OnceLock, PoisonError};

use crate::Result;
use crate::device::Tensor;

type Make = Box<dyn FnMut() -> Result<Tensor> + Send>;

/// A failure to make it loses nothing: the next use tries again.
pub(crate) struct Deferred {
    made: OnceLock<Tensor>,
    /// Dropped once it succeeds, since it has a share of the storage.
    make: Mutex<Option<Make>>,
    /// Has no elements, and carries the error to users that cannot return one.
    stand_in: Tensor,
}

impl Deferred {
    pub(crate) fn new(
        stand_in: Tensor,
        make: impl FnMut() -> Result<Tensor> + Send + 'static,
    ) -> Self {
        Self { made: OnceLock::new(), make: Mutex::new(Some(Box::new(make))), stand_in }
    }

    pub(crate) fn get(&self) -> Result<&Tensor> {
        if self.made.get().is_none() {
            let mut slot = self.make.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(make) = &mut *slot {
                let tensor = make()?;
                *slot = None;
                self.made.get_or_init(|| tensor);
            }
        }
        Ok(self.made.get().expect("it is made before its maker is dropped"))
    }

    pub(crate) fn get_or_stand_in(&self) -> &Tensor {
        self.get().unwrap_or_else(|error| {
            self.stand_in.poison(error);
            &self.stand_in
        })
    }
}
