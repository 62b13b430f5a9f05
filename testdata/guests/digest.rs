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

/// Sorts numbers, counts words and sieves primes, for a benchmark.
#[no_mangle]
pub extern "C" fn compute() -> i32 {
    let mut state = 1u64;
    let mut random = || {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        state >> 33
    };
    let mut numbers: Vec<u64> = (0..300_000).map(|_| random()).collect();
    numbers.sort_unstable();

    let text: String = (0..40_000)
        .map(|_| format!("w{} ", random() % 5000))
        .collect();
    let mut words: BTreeMap<String, usize> = BTreeMap::new();
    for word in text.split_whitespace() {
        *words.entry(word.to_uppercase()).or_default() += 1;
    }

    let mut prime = vec![true; std::hint::black_box(1_000_000)];
    let mut primes = 0;
    for n in 2..prime.len() {
        if prime[n] {
            primes += 1;
            (2 * n..prime.len())
                .step_by(n)
                .for_each(|multiple| prime[multiple] = false);
        }
    }
    (numbers[500] as usize + words.len() + primes) as i32
}
