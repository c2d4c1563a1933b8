//! Makes the items of one warp meet at its warp operations.

use tc_ir::{Op, Result, Type, WARP_ITEMS};

use crate::decode::Inst;
use crate::item::{Item, Machine, Stop};

/// An item that has stopped.
pub struct Lane {
    pub number: u32,
    pub item: Item,
    pub stop: Stop,
}

impl Lane {
    fn bit(&self) -> u64 {
        1 << self.number
    }

    fn operand(&self, inst: &Inst, position: usize) -> u64 {
        self.item.registers[self.item.frame().base + inst.args[position]]
    }
}

impl<'a> Machine<'a> {
    pub fn resume_lane(&mut self, lane: &mut Lane) -> Result<()> {
        lane.stop = self.resume(&mut lane.item)?;
        Ok(())
    }

    /// Runs until all the lanes that are left wait at barriers. Returns an item that has ended.
    pub fn run_warp(&mut self, warp: &mut Vec<Lane>) -> Result<Option<u32>> {
        let mut finished = None;
        loop {
            let ended = warp.extract_if(.., |lane| lane.stop == Stop::Finished);
            finished = ended.last().map(|lane| lane.item.number).or(finished);
            let Some((inst, members)) = self.next_meeting(warp)? else { return Ok(finished) };
            let takes_part = |lane: &Lane| lane.bit() & members != 0;
            let present: Vec<&Lane> = warp.iter().filter(|lane| takes_part(lane)).collect();
            let results = self.meet(inst, &present);
            for (lane, result) in warp.iter_mut().filter(|lane| takes_part(lane)).zip(results) {
                if inst.ty != Type::VOID {
                    let base = lane.item.frame().base;
                    lane.item.registers[base + inst.result] = result;
                }
                self.resume_lane(lane)?;
            }
        }
    }

    fn awaited(&self, lane: &Lane) -> &'a Inst {
        self.program.inst_at(lane.item.stopped_at()).1
    }

    /// An operation whose members have all arrived, and those. Failing that, the earliest one that
    /// names no members, so that as many lanes as can have reached it.
    fn next_meeting(&self, warp: &[Lane]) -> Result<Option<(&'a Inst, u64)>> {
        let are_together = |a: &Lane, b: &Lane| self.progress(&a.item).eq(self.progress(&b.item));
        let waiting = || warp.iter().filter(|lane| lane.stop == Stop::Warp);
        let mut stuck = None;
        for lane in waiting() {
            let inst = self.awaited(lane);
            let Some(last) = usize::from(inst.arity).checked_sub(1) else { continue };
            let members = lane.operand(inst, last);
            let absent = warp.iter().find(|other| match other.bit() & members {
                0 => other.number == lane.number,
                _ => !are_together(lane, other) || other.operand(inst, last) != members,
            });
            match absent {
                None => return Ok(Some((inst, members))),
                Some(absent) => stuck = stuck.or(Some((lane, absent))),
            }
        }
        let open = waiting().filter(|lane| self.awaited(lane).arity == 0);
        match (open.min_by_key(|lane| lane.item.frame().next_step), stuck) {
            (Some(lane), _) => {
                let together = warp.iter().filter(|other| are_together(lane, other));
                Ok(Some((self.awaited(lane), together.map(Lane::bit).sum())))
            }
            (None, Some((lane, absent))) => Err(self.divergent_warp(&lane.item, &absent.item)),
            (None, None) => Ok(None),
        }
    }

    /// The result of each lane that is `present`.
    fn meet(&mut self, inst: &Inst, present: &[&Lane]) -> Vec<u64> {
        let on = present.iter().filter(|lane| inst.op != Op::Ballot || lane.operand(inst, 0) != 0);
        let bits = on.map(|lane| lane.bit()).sum();
        if inst.ty == Type::VOID {
            let items: Vec<u32> = present.iter().map(|lane| lane.item.number).collect();
            self.memory.clock.meet_in_warp(&items);
        }
        let result = |lane: &&Lane| match inst.op {
            Op::Shuffle => {
                let wanted = lane.operand(inst, 1) as u32 % WARP_ITEMS;
                let source = present.iter().find(|source| source.number == wanted);
                source.map_or(0, |source| source.operand(inst, 0))
            }
            _ => bits,
        };
        present.iter().map(result).collect()
    }
}
