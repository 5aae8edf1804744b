//! The ranks of a communicator, and whole arrays passing between them.

use std::fmt;
use std::rc::Rc;

use gridloom::lang::Element;
use gridloom::{Array, Device, Error, ErrorKind, Expr, Operand, Result};
use mpi::traits::Communicator;

use crate::agreement::{Among, Call, Member, expect_mpi};
use crate::link::Link;
use crate::placement;
use crate::staging::prepare_upload;

/// The ranks of a communicator, each with a device.
///
/// A team works on a duplicate of the communicator, so its messages never meet yours. It is a
/// cheap handle, which stays on the thread that made it.
///
/// Dropping the last handle, of which each [`Sharded`](crate::Sharded) array holds one, waits until
/// every rank has done so. Meanwhile any call that needs this rank fails, so a rank that returns
/// early or panics does not leave the others waiting.
#[derive(Clone)]
pub struct Team {
    pub(crate) member: Rc<Member>,
    device: Device,
}

impl Team {
    /// Gives each rank a device by its position on its machine. Collective.
    ///
    /// The ranks of a machine take its CUDA GPUs in turn, else its OpenCL GPUs, else the CPU
    /// device. If `GRIDLOOM_DEVICE` is set, a rank opens that instead.
    ///
    /// # Errors
    /// As [`with_device`](Self::with_device), and any rank's failure to open its device.
    pub fn new(communicator: &impl Communicator) -> Result<Self> {
        Self::form(communicator, placement::device_for)
    }

    /// As [`new`](Self::new), with a device of each rank's own choice. Collective.
    ///
    /// # Errors
    /// `InvalidInput` for an inter-communicator; `Io` if MPI is not running.
    pub fn with_device(communicator: &impl Communicator, device: &Device) -> Result<Self> {
        Self::form(communicator, |_| Ok(device.clone()))
    }

    fn form(
        communicator: &impl Communicator,
        open: impl FnOnce(usize) -> Result<Device>,
    ) -> Result<Self> {
        expect_mpi()?;
        if communicator.test_inter() {
            let message = "a team needs one group of ranks: merge the inter-communicator first";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        let member = Rc::new(Member::new(Link::new(communicator)));
        let device = open(member.link.rank_on_node());
        Ok(Self { device: member.agree(Among::All, &Call::new("new"), device)?, member })
    }

    /// This rank, counting from zero.
    pub fn rank(&self) -> usize {
        self.link().rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.link().size
    }

    /// This rank's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Gives `outcome` back if it is `Ok` on every rank. Collective.
    ///
    /// Wrap local work in it, so that all ranks learn why one of them cannot go on.
    ///
    /// # Errors
    /// That of the first rank that has one, or as [any collective](crate#errors).
    pub fn agree<R>(&self, outcome: Result<R>) -> Result<R> {
        self.agree_on(&Call::new("agree"), outcome)
    }

    /// Sends the elements of `source` to rank `to`, and waits for it to [`receive`](Self::receive).
    ///
    /// # Errors
    /// [The same](crate#errors) at both ends; `InvalidInput` at once unless `to` is another rank.
    pub fn send<T: Element>(&self, source: impl Operand<T>, to: usize) -> Result<()> {
        let source = &source.into_expr();
        let call = message::<T>(self.rank(), to, shape_of(source));
        let bytes = self.member.agree(self.pair_with(to)?, &call, source.to_bytes())?;
        self.link().transfer([(to, &bytes[..])], []);
        Ok(())
    }

    /// Fills `target` with what rank `from` [`send`](Self::send)s, which has its type and shape.
    ///
    /// # Errors
    /// As `send`.
    pub fn receive<T: Element>(&self, target: &mut Array<T>, from: usize) -> Result<()> {
        let call = message::<T>(from, self.rank(), target.shape());
        let mut bytes = self.member.agree(self.pair_with(from)?, &call, prepare_upload(target))?;
        self.link().transfer([], [(from, &mut bytes[..])]);
        target.copy_from_bytes(&bytes)
    }

    /// Fills `array` on every rank with its elements on rank `root`. Collective.
    ///
    /// # Errors
    /// As [any collective](crate#errors).
    pub fn broadcast<T: Element>(&self, array: &mut Array<T>, root: usize) -> Result<()> {
        let call = Call::on::<T>(format_args!("broadcast from rank {root}"), array.shape());
        let is_root = self.rank() == root;
        let stage = |()| if is_root { array.to_bytes() } else { prepare_upload(array) };
        let mut bytes = self.agree_on(&call, self.expect_rank(root).and_then(stage))?;
        self.link().broadcast(&mut bytes, root);
        if is_root { Ok(()) } else { array.copy_from_bytes(&bytes) }
    }

    pub(crate) fn link(&self) -> &Link {
        &self.member.link
    }

    pub(crate) fn agree_on<R>(&self, call: &Call, prepared: Result<R>) -> Result<R> {
        self.member.agree(Among::All, call, prepared)
    }

    pub(crate) fn expect_rank(&self, rank: usize) -> Result<()> {
        if rank < self.size() {
            return Ok(());
        }
        let message = format!("there is no rank {rank} in a team of {}", self.size());
        Err(Error::new(ErrorKind::InvalidInput, message))
    }

    fn pair_with(&self, peer: usize) -> Result<Among> {
        if peer == self.rank() {
            let message = format!("rank {peer} cannot be both ends of a message");
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        self.expect_rank(peer).map(|()| Among::ThisRankAnd(peer))
    }
}

fn message<T: Element>(from: usize, to: usize, shape: &[usize]) -> Call {
    Call::on::<T>(format_args!("a message from rank {from} to rank {to}"), shape)
}

/// For a [`Call`]. A mistake in `expr` is reported when it is staged, and outranks any shape.
pub(crate) fn shape_of<T: Element>(expr: &Expr<T>) -> &[usize] {
    expr.shape().unwrap_or_default()
}

impl fmt::Debug for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}, on {}", self.rank(), self.size(), self.device)
    }
}

/// Shows a shape whose first extent may differ from rank to rank.
pub(crate) struct AnyRows<'a>(pub(crate) &'a [usize]);

impl fmt::Debug for AnyRows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((_, row)) = self.0.split_first() else { return f.write_str("[]") };
        f.debug_list().entry(&format_args!("_")).entries(row).finish()
    }
}
