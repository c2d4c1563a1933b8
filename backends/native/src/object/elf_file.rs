//! The outline of an ELF file: its header, its sections one after another, and their headers.

use object::elf::{self, FileHeader64, Ident, SectionHeader64};
use object::{LittleEndian as LE, U16, U32, U64, bytes_of, bytes_of_slice};
use tc_ir::Processor;

/// A section starts on a multiple of its alignment in the file, up to this. Only its address in
/// memory needs more.
const MAX_FILE_ALIGNMENT: usize = 64;

/// A table of names, each of which ends in a zero.
pub struct Strings(Vec<u8>);

impl Strings {
    pub fn with_capacity(bytes: usize) -> Self {
        let mut table = Vec::with_capacity(bytes);
        table.push(0);
        Strings(table)
    }

    /// Adds the name that `parts` make up, and returns its offset.
    #[inline]
    pub fn add(&mut self, parts: &[&str]) -> u32 {
        let offset = self.0.len() as u32;
        parts.iter().for_each(|part| self.0.extend_from_slice(part.as_bytes()));
        self.0.push(0);
        offset
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// What a section's header says, but for its name and its place.
#[derive(Default)]
pub struct Header {
    pub ty: u32,
    pub flags: u32,
    pub align: usize,
    /// The size of a section that takes no room in the file.
    pub zeros: usize,
    pub entry_bytes: usize,
    pub link: u32,
    pub info: u32,
}

impl Header {
    pub fn new(ty: u32, flags: u32, align: usize) -> Self {
        Header { ty, flags, align, ..Header::default() }
    }

    /// For an array of `T`. What `link` and `info` mean depends on its type.
    pub fn of_table<T>(ty: u32, link: u32, info: u32) -> Self {
        let entry_bytes = size_of::<T>();
        Header { entry_bytes, link, info, ..Header::new(ty, 0, entry_bytes.min(8)) }
    }

    fn placed(self, name: u32, offset: usize, bytes: usize) -> SectionHeader64<LE> {
        let long = |number: usize| U64::new(LE, number as u64);
        SectionHeader64 {
            sh_name: U32::new(LE, name),
            sh_type: U32::new(LE, self.ty),
            sh_flags: U64::new(LE, self.flags.into()),
            sh_addr: long(0),
            sh_offset: long(offset),
            sh_size: long(bytes + self.zeros),
            sh_link: U32::new(LE, self.link),
            sh_info: U32::new(LE, self.info),
            sh_addralign: long(self.align),
            sh_entsize: long(self.entry_bytes),
        }
    }
}

pub struct File {
    bytes: Vec<u8>,
    headers: Vec<SectionHeader64<LE>>,
    names: Strings,
    /// GNU's linker ignores them in a file that does not say so.
    pub has_gnu_extensions: bool,
}

impl File {
    pub fn with_capacity(bytes: usize) -> Self {
        let mut bytes = Vec::with_capacity(bytes);
        bytes.resize(size_of::<FileHeader64<LE>>(), 0);
        let (headers, names) =
            (vec![Header::default().placed(0, 0, 0)], Strings::with_capacity(256));
        File { bytes, headers, names, has_gnu_extensions: false }
    }

    /// Adds a section whose name is made up of `name`, and returns its number. The first is 1.
    pub fn add(&mut self, name: &[&str], header: Header, contents: &[u8]) -> u32 {
        self.add_with(name, header, |bytes| bytes.extend_from_slice(contents))
    }

    /// Like [`add`](Self::add), with the contents that `append` adds to the file.
    pub fn add_with(
        &mut self,
        name: &[&str],
        header: Header,
        append: impl FnOnce(&mut Vec<u8>),
    ) -> u32 {
        let offset = self.pad(header.align.min(MAX_FILE_ALIGNMENT));
        append(&mut self.bytes);
        self.headers.push(header.placed(self.names.add(name), offset, self.bytes.len() - offset));
        self.headers.len() as u32 - 1
    }

    /// Returns the new size.
    fn pad(&mut self, multiple: usize) -> usize {
        self.bytes.resize(self.bytes.len().next_multiple_of(multiple), 0);
        self.bytes.len()
    }

    pub fn finish(mut self, processor: Processor) -> Vec<u8> {
        let (name, table) = (self.names.add(&[".shstrtab"]), Header::new(elf::SHT_STRTAB, 0, 1));
        self.headers.push(table.placed(name, self.bytes.len(), self.names.bytes().len()));
        self.bytes.extend_from_slice(self.names.bytes());

        // Numbers that are too large for the file's header go in that of section 0.
        let (count, names) = (self.headers.len(), self.headers.len() - 1);
        let small =
            |number: usize| u16::try_from(number).ok().filter(|&it| it < elf::SHN_LORESERVE);
        if small(count).is_none() {
            self.headers[0].sh_size.set(LE, count as u64);
        }
        if small(names).is_none() {
            self.headers[0].sh_link.set(LE, names as u32);
        }
        let headers_at = self.pad(8);
        self.bytes.extend_from_slice(bytes_of_slice(&self.headers));

        let machine = match processor {
            Processor::X86_64 => elf::EM_X86_64,
            Processor::Aarch64 => elf::EM_AARCH64,
        };
        let short = |number: u16| U16::new(LE, number);
        let header = FileHeader64 {
            e_ident: Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS64,
                data: elf::ELFDATA2LSB,
                version: elf::EV_CURRENT,
                os_abi: if self.has_gnu_extensions {
                    elf::ELFOSABI_GNU
                } else {
                    elf::ELFOSABI_NONE
                },
                abi_version: 0,
                padding: [0; 7],
            },
            e_type: short(elf::ET_REL),
            e_machine: short(machine),
            e_version: U32::new(LE, elf::EV_CURRENT.into()),
            e_entry: U64::new(LE, 0),
            e_phoff: U64::new(LE, 0),
            e_shoff: U64::new(LE, headers_at as u64),
            e_flags: U32::new(LE, 0),
            e_ehsize: short(size_of::<FileHeader64<LE>>() as u16),
            e_phentsize: short(0),
            e_phnum: short(0),
            e_shentsize: short(size_of::<SectionHeader64<LE>>() as u16),
            e_shnum: short(small(count).unwrap_or(0)),
            e_shstrndx: short(small(names).unwrap_or(elf::SHN_XINDEX)),
        };
        self.bytes[..size_of_val(&header)].copy_from_slice(bytes_of(&header));
        self.bytes
    }
}
