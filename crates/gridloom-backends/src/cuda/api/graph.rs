//! Graphs that are one chain of nodes.

use std::ptr::null;
use std::sync::Arc;

use super::Outcome;
use super::call::{out, thread_safe};
use super::device::Context;
use super::stream::{Launch, Operation, Stream};
use crate::cuda::sys::driver::{
    CU_MEMORYTYPE_DEVICE, CUDA_KERNEL_NODE_PARAMS_v2, CUDA_MEMCPY3D_v2, CUDA_MEMSET_NODE_PARAMS_v1,
    CUgraph, CUgraphExec, CUgraphNode,
};

/// Names a command for as long as its graph lives.
#[derive(Clone, Copy)]
pub struct Node(CUgraphNode);

/// A graph that is being described.
pub struct GraphBuilder {
    context: Arc<Context>,
    raw: CUgraph,
    last: Option<Node>,
}

/// A graph that can be launched.
pub struct Graph {
    /// Its nodes name those of the executable.
    description: GraphBuilder,
    raw: CUgraphExec,
}

// A graph's calls must not overlap, so each takes `&mut`.
thread_safe!(Node, GraphBuilder, Graph);

impl GraphBuilder {
    pub fn new(context: &Arc<Context>) -> Outcome<Self> {
        // SAFETY: the out-parameter is valid.
        let raw = out(|graph| unsafe { context.enter()?.cuGraphCreate(graph, 0) })?;
        Ok(Self { context: context.clone(), raw, last: None })
    }

    /// Adds a command that runs after all those before it.
    ///
    /// # Safety
    /// A kernel's arguments match it.
    pub unsafe fn push(&mut self, operation: Operation<'_>) -> Outcome<Node> {
        let Self { context, raw: graph, last } = self;
        let (after, count) = last.as_ref().map_or((null(), 0), |last| (&raw const last.0, 1));
        macro_rules! add {
            ($function:ident($($operand:expr),*)) => {
                // SAFETY: the caller's promise, and the driver copies what it is given.
                out(|node| unsafe {
                    context.enter()?.$function(node, *graph, after, count, $($operand),*)
                })
            };
        }
        let node = match operation {
            Operation::Launch(launch) => add!(cuGraphAddKernelNode_v2(&kernel_node(launch))),
            Operation::Copy { from, to, bytes } => {
                add!(cuGraphAddMemcpyNode(&copy_node(from, to, bytes), context.raw))
            }
            Operation::Zero { at, bytes } => {
                add!(cuGraphAddMemsetNode(&zero_node(at, bytes), context.raw))
            }
        }?;
        Ok(*last.insert(Node(node)))
    }

    pub fn instantiate(self) -> Outcome<Graph> {
        // SAFETY: the graph is alive, and the out-parameter is valid.
        let raw = out(|executable| unsafe {
            self.context.enter()?.cuGraphInstantiateWithFlags(executable, self.raw, 0)
        })?;
        Ok(Graph { description: self, raw })
    }
}

impl Drop for GraphBuilder {
    fn drop(&mut self) {
        // SAFETY: this owns the graph.
        self.context.clean_up(|driver| unsafe { driver.cuGraphDestroy(self.raw) });
    }
}

impl Graph {
    /// Replaces a launch in later submissions. Pending ones are not affected.
    ///
    /// # Safety
    /// The node is a launch of this graph, and the arguments match the kernel.
    pub unsafe fn patch(&mut self, node: Node, launch: Launch<'_>) -> Outcome<()> {
        let (context, launch) = (&self.description.context, kernel_node(launch));
        // SAFETY: the caller's promise.
        unsafe { context.enter()?.cuGraphExecKernelNodeSetParams_v2(self.raw, node.0, &launch) }
    }

    /// # Safety
    /// Each command keeps the promises of [`Stream::enqueue`].
    pub unsafe fn submit(&mut self, stream: &Stream) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { stream.context.enter()?.cuGraphLaunch(self.raw, stream.raw) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: this owns the executable, which the driver keeps until its launches have ended.
        self.description.context.clean_up(|driver| unsafe { driver.cuGraphExecDestroy(self.raw) });
    }
}

fn kernel_node(launch: Launch<'_>) -> CUDA_KERNEL_NODE_PARAMS_v2 {
    CUDA_KERNEL_NODE_PARAMS_v2 {
        func: launch.function.raw,
        gridDimX: launch.groups[0],
        gridDimY: launch.groups[1],
        gridDimZ: launch.groups[2],
        blockDimX: launch.group[0],
        blockDimY: launch.group[1],
        blockDimZ: launch.group[2],
        sharedMemBytes: launch.shared_bytes,
        kernelParams: launch.arguments.as_ptr().cast_mut().cast(),
        ..Default::default()
    }
}

fn copy_node(from: u64, to: u64, bytes: usize) -> CUDA_MEMCPY3D_v2 {
    CUDA_MEMCPY3D_v2 {
        srcMemoryType: CU_MEMORYTYPE_DEVICE,
        srcDevice: from,
        dstMemoryType: CU_MEMORYTYPE_DEVICE,
        dstDevice: to,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
        ..Default::default()
    }
}

fn zero_node(at: u64, bytes: usize) -> CUDA_MEMSET_NODE_PARAMS_v1 {
    CUDA_MEMSET_NODE_PARAMS_v1 {
        dst: at,
        pitch: 0,
        value: 0,
        elementSize: 1,
        width: bytes,
        height: 1,
    }
}
