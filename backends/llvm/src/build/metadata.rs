//! What LLVM is told about accesses, branches and loops.

use inkwell::context::Context;
use inkwell::values::{AsValueRef, InstructionValue, MetadataValue};
use llvm_sys::core::{LLVMMDNodeInContext2, LLVMMetadataAsValue, LLVMValueAsMetadata};
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use tc_ir::Space;

/// How much more often a branch takes its other edge than its cold one.
const HOT_WEIGHT: u64 = 2000;

/// A node, and the kind under which an instruction gets it.
#[derive(Clone, Copy)]
pub struct Note<'c> {
    kind: u32,
    node: MetadataValue<'c>,
}

impl<'c> Note<'c> {
    pub fn attach(self, instruction: InstructionValue<'c>) {
        instruction.set_metadata(self.node, self.kind).expect("it is a node");
    }
}

pub struct Metadata<'c> {
    /// By address space. They tell LLVM what tc's own passes assume: that spaces do not overlap.
    alias_classes: Vec<Note<'c>>,
    /// For a branch whose first edge is cold, and for one whose second is.
    pub cold_edge: [Note<'c>; 2],
    /// For the edge that repeats a loop. Unrolling by a count that only the running code knows
    /// costs short loops a mispredicted branch.
    pub back_edge: Note<'c>,
}

impl<'c> Metadata<'c> {
    pub fn new(context: &'c Context) -> Self {
        let note = |kind, node| Note { kind: context.get_kind_id(kind), node };
        let text = |text| context.metadata_string(text).into();
        let root = context.metadata_node(&[text("tc")]);
        let offset = context.i64_type().const_zero().into();
        let alias_class = |space: &Space| {
            let ty = context.metadata_node(&[text(space.name()), root.into(), offset]);
            note("tbaa", context.metadata_node(&[ty.into(), ty.into(), offset]))
        };
        let weighted = |weights: [u64; 2]| {
            let [first, second] = weights.map(|it| context.i32_type().const_int(it, false).into());
            note("prof", context.metadata_node(&[text("branch_weights"), first, second]))
        };
        let no_unrolling = context.metadata_node(&[text("llvm.loop.unroll.runtime.disable")]);
        Metadata {
            alias_classes: Space::ALL.iter().map(alias_class).collect(),
            cold_edge: [[1, HOT_WEIGHT], [HOT_WEIGHT, 1]].map(weighted),
            back_edge: note("llvm.loop", loop_node(context, no_unrolling)),
        }
    }

    pub fn alias_class(&self, space: Space) -> Note<'c> {
        self.alias_classes[space as usize]
    }
}

/// A loop's node has to start with itself, which inkwell cannot say.
fn loop_node<'c>(context: &'c Context, hint: MetadataValue<'c>) -> MetadataValue<'c> {
    let context = context.raw();
    // SAFETY: all the nodes are of this context, and replacing the temporary one frees it.
    unsafe {
        let itself = LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
        let mut operands = [itself, LLVMValueAsMetadata(hint.as_value_ref())];
        let node = LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len());
        LLVMMetadataReplaceAllUsesWith(itself, node);
        MetadataValue::new(LLVMMetadataAsValue(context, node))
    }
}
