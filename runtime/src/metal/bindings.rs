//! What goes into each of a Metal kernel's buffer slots.

use crate::gpu::Parameter;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Binding {
    Buffer(u64),
    Bytes(Vec<u8>),
}

/// A slot for each parameter. If there are too few, the scalars share the last, as a C struct.
pub(super) fn bindings(parameters: &[Parameter], block: &[u8]) -> Vec<Binding> {
    let packs = parameters.len() > tc_dialects::METAL_BUFFER_SLOTS;
    let (mut slots, mut packed, mut alignment) = (Vec::new(), Vec::new(), 1);
    for parameter in parameters {
        let value = &block[parameter.bytes.clone()];
        if parameter.is_handle {
            slots.push(Binding::Buffer(bytemuck::pod_read_unaligned(value)));
        } else if packs {
            packed.resize(packed.len().next_multiple_of(value.len()), 0);
            packed.extend(value);
            alignment = value.len().max(alignment);
        } else {
            slots.push(Binding::Bytes(value.to_vec()));
        }
    }
    packed.resize(packed.len().next_multiple_of(alignment), 0);
    slots.extend(packs.then_some(Binding::Bytes(packed)));
    slots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_share_a_slot_only_when_they_must() {
        let block = [9, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4];
        let [handle, byte, int] = [(0..8, true), (8..9, false), (8..12, false)]
            .map(|(bytes, is_handle)| Parameter { bytes, is_handle });
        let mut parameters = vec![byte.clone(), handle.clone(), int, byte];
        parameters.resize(31, handle.clone());
        let loose = [Binding::Bytes(vec![1]), Binding::Buffer(9), Binding::Bytes(vec![1, 2, 3, 4])];
        assert_eq!(bindings(&parameters, &block)[..3], loose);
        parameters.push(handle);
        let packed = bindings(&parameters, &block);
        let scalars = Binding::Bytes(vec![1, 0, 0, 0, 1, 2, 3, 4, 1, 0, 0, 0]);
        assert_eq!(packed[28..], [Binding::Buffer(9), scalars]);
    }
}
