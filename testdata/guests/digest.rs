//! Sums up its input with the allocator, collections, formatting, dynamic calls and vectors.
use std::arch::wasm32::{i32x4_add, i32x4_extract_lane, i32x4_mul, i32x4_splat, u32x4};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

#[link(wasm_import_module = "extism:host/env")]
extern "C" {
    fn input_length() -> u64;
    fn input_load_u8(at: u64) -> u32;
    fn alloc(size: u64) -> u64;
    fn store_u8(at: u64, byte: u32);
    fn output_set(at: u64, size: u64);
}

static CALLS: AtomicU32 = AtomicU32::new(0);

fn checksum(bytes: &[u8]) -> i32 {
    let sum = bytes.chunks_exact(4).fold(i32x4_splat(1), |sum, c| {
        let chunk = u32x4(c[0].into(), c[1].into(), c[2].into(), c[3].into());
        i32x4_add(i32x4_mul(sum, i32x4_splat(31)), chunk)
    });
    i32x4_extract_lane::<0>(sum) ^ i32x4_extract_lane::<3>(sum)
}

#[no_mangle]
pub extern "C" fn digest() -> i32 {
    let input: Vec<u8> = unsafe {
        (0..input_length())
            .map(|at| input_load_u8(at) as u8)
            .collect()
    };
    let text = String::from_utf8_lossy(&input).repeat(2);
    let mut words: BTreeMap<&str, usize> = BTreeMap::new();
    for word in text.split_whitespace() {
        *words.entry(word).or_default() += 1;
    }
    let mut sorted = input.clone();
    sorted.sort();
    let report = format!(
        "{} {words:?} {:.3} {} {}",
        CALLS.fetch_add(1, Ordering::Relaxed),
        (input.len() as f64).sqrt(),
        checksum(&input),
        checksum(&sorted)
    );
    unsafe {
        let block = alloc(report.len() as u64);
        for (at, byte) in (block..).zip(report.bytes()) {
            store_u8(at, byte.into());
        }
        output_set(block, report.len() as u64);
    }
    0
}
