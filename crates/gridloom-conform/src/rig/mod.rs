//! What a check holds the driver by: a queue of its own, and the objects that it makes.
//!
//! Calls reach the driver as given, with no validation and no workaround. None is marked `unsafe`,
//! though a wrong one can crash: many checks break a rule on purpose, and all run in a process that
//! is there to die. What a rig does ensure is that its objects outlive the work that uses them.

mod device;
mod event;
mod kernel;
mod memory;
mod query;
mod recording;
mod update;

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use gridloom_backends::opencl::api::call::{Driver, create};
use gridloom_backends::opencl::api::entries::{DEVICE_REQUIRED_QUEUE_PROPERTIES, Entries};
use gridloom_backends::opencl::api::{Context, Device, Program, Queue};

pub(crate) use self::event::enqueue;
pub use self::event::{Times, eventually, handles};
pub use self::kernel::{Argument, Grid};
pub use self::memory::{ORIGIN, Svm};
pub use self::query::Query;
pub use self::recording::{Recording, State};
pub use self::update::{Request, Update};
use super::finding::{Finding, skip};

/// A context and its programs. Checks share one, as builds are slow.
#[derive(Clone)]
pub struct Site {
    context: Rc<Context>,
    programs: Rc<RefCell<HashMap<String, Program>>>,
}

impl Site {
    pub fn new(context: Context) -> Self {
        Self { context: Rc::new(context), programs: Rc::default() }
    }
}

pub struct Rig {
    pub device: Device,
    pub queue: Queue,
    /// Those of the queue.
    pub properties: u64,
    site: Site,
    kept: RefCell<Vec<Rc<dyn Any>>>,
}

impl Rig {
    /// Its queue is in order, and fit for command buffers if the device has them.
    pub fn new(device: Device, site: &Site) -> Finding<Self> {
        let required = Entries::of(device).map(|_| device.query(DEVICE_REQUIRED_QUEUE_PROPERTIES));
        let properties = required.and_then(Result::ok).map_or(0, |bits| bits.number());
        Self::with_properties(device, site, properties)
    }

    fn with_properties(device: Device, site: &Site, properties: u64) -> Finding<Self> {
        let queue = Queue::with_properties(&site.context, device, properties)?;
        Ok(Self { device, queue, properties, site: site.clone(), kept: RefCell::default() })
    }

    /// A rig in the same context, whose queue has exactly these properties.
    pub fn sibling(&self, properties: u64) -> Finding<&Self> {
        Ok(self.keep(Self::with_properties(self.device, &self.site, properties)?))
    }

    /// A rig in another context.
    pub fn stranger(&self) -> Finding<&Self> {
        Ok(self.keep(Self::new(self.device, &Site::new(Context::new(self.device)?))?))
    }

    /// Two rigs in one new context: on this device, and on another of its platform.
    pub fn neighbours(&self) -> Finding<[&Self; 2]> {
        let mut devices = self.device.platform.devices()?.into_iter();
        let Some(other) = devices.find(|other| other.raw() != self.device.raw()) else {
            return skip("the platform has one device");
        };
        let (driver, both) = (self.driver(), [self.device.raw(), other.raw()]);
        // SAFETY: there are two devices, and the context is new.
        let site = Site::new(unsafe {
            let raw = create!(driver, clCreateContext(null(), 2, both.as_ptr(), None, null_mut()))?;
            Context::adopt(driver, raw)
        });
        Ok([self.keep(Self::new(self.device, &site)?), self.keep(Self::new(other, &site)?)])
    }

    pub fn driver(&self) -> Driver {
        self.device.platform.driver
    }

    pub fn context(&self) -> &Context {
        &self.site.context
    }

    /// Has an object last as long as the rig.
    fn keep<T: 'static>(&self, object: T) -> &T {
        let object = Rc::new(object);
        let address = Rc::as_ptr(&object);
        self.kept.borrow_mut().push(object);
        // SAFETY: it never moves, and nothing leaves `kept` until the rig is dropped.
        unsafe { &*address }
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.queue.finish().ok();
        // Latest first, so that a recording goes before the arguments of its kernels.
        self.kept.get_mut().drain(..).rev().for_each(drop);
    }
}
