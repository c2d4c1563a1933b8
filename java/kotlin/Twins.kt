// Kernels of java/tests/kernels as one would write them in Kotlin. The differential test holds each
// to the results of the Java kernel of the same name.
@file:JvmName("Twins")

package kernels

import uk.ac.manchester.tornado.api.KernelContext
import kotlin.math.max
import uk.ac.manchester.tornado.api.types.arrays.FloatArray as NativeFloats
import uk.ac.manchester.tornado.api.types.arrays.IntArray as NativeInts

fun saxpy(a: Float, x: NativeFloats, y: NativeFloats) {
    for (i in 0 until y.size) y[i] = a * x[i] + y[i]
}

fun vectorAdd(a: IntArray, b: IntArray, out: IntArray) = a.forEachIndexed { i, x -> out[i] = x + b[i] }

fun collatz(steps: NativeInts) = repeat(steps.size) { i ->
    var n = i + 1L
    var count = 0
    while (n != 1L) {
        n = if (n % 2 == 0L) n / 2 else 3 * n + 1
        count++
    }
    steps[i] = count
}

fun descending(a: IntArray, n: Int) {
    for (i in n - 1 downTo 0) a[i] += i + 1
}

fun inclusiveWithStep(a: IntArray, n: Int) {
    for (i in 2..n - 1 step 3) a[i] += i
}

fun descendingWithStep(a: IntArray, n: Int) {
    for (i in n downTo 3 step 4) a[i - 1] += i
}

fun intDivision(a: IntArray, nonzero: IntArray, out: IntArray, n: Int) {
    for (i in 0..<n) {
        val (x, y) = intArrayOf(a[i], nonzero[i])
        intArrayOf(x / y, x % y, x.floorDiv(y), x.mod(y)).forEachIndexed { k, v -> out[k * n + i] = v }
    }
}

fun denseSwitch(small: IntArray, a: IntArray, out: IntArray, n: Int) {
    for (i in 0 until n) {
        val x = a[i]
        out[i] = when (small[i] - 2) {
            -1 -> (x + 7) * 3
            0 -> x * 3
            in 1..2 -> (-x xor 0x55) - 1
            4 -> x - 1
            5 -> continue
            6 -> x shr 2
            else -> (x xor 0x55) - 1
        }
    }
}

fun groupSums_32(context: KernelContext, values: NativeFloats, sums: NativeFloats) {
    val partial = context.allocateFloatLocalArray(256)
    val item = context.localIdx
    partial[item] = values[context.globalIdx]
    var stride = context.localGroupSizeX / 2
    while (stride > 0) {
        context.localBarrier()
        if (item < stride) partial[item] += partial[item + stride]
        stride /= 2
    }
    if (item == 0) sums[context.groupIdx] = partial[0]
}

fun reverseInGroup_37(context: KernelContext, a: DoubleArray) = with(context) {
    val shared = allocateDoubleLocalArray(37)
    shared[localIdx] = a[globalIdx]
    localBarrier()
    a[globalIdx] = shared[shared.size - 1 - localIdx]
}

private class Counter(var count: Int, var total: Long = 0) {
    fun add(amount: Int) = apply {
        count++
        total += amount
    }
}

fun writeThroughAlias(a: IntArray, out: LongArray, n: Int) = repeat(n) { i ->
    val even = Counter(1)
    val odd = Counter(2)
    for (k in 0 until 20) {
        val chosen = if (a[i] shr k and 1 == 0) even else odd
        chosen.add(if (chosen === even) k else -i)
    }
    out[i] = even.total * 1000 + odd.total + even.count * odd.count
}

fun bestOrNull(a: IntArray, small: IntArray, out: IntArray, n: Int) = repeat(n) { i ->
    var best: Counter? = null
    for (k in 0 until small[i]) {
        val score = a[i] * (k + 3) shr 4
        if (best == null || score > best.count) best = Counter(score).add(k)
    }
    out[i] = best?.let { it.count + it.total.toInt() } ?: -1
}

private data class Vector(val x: Int, val y: Int, val z: Int) {
    operator fun plus(other: Vector) = Vector(y + other.x, z + other.y, x + other.z)
}

private val ORIGIN = Vector(7, 8, 9) + Vector(1, 2, 3)

fun carriedVectors(a: IntArray, small: IntArray, out: IntArray, n: Int) = repeat(n) { i ->
    var previous = Vector(a[i], i, 1)
    var current = Vector(1, a[i], i)
    repeat(small[i]) { current = (current + previous).also { previous = current } }
    current = if (a[i] and 1 == 0) current.copy(x = current.x xor 5) else current.copy(y = current.y xor 5)
    out[i] = current.hashCode() - previous.hashCode() + ORIGIN.hashCode()
}

private fun twice(x: Int, f: (Int) -> Int) = f(f(x))

fun lambdas(a: IntArray, out: IntArray, n: Int) = repeat(n) { i ->
    val x = a[i]
    val pick: (Int, Int) -> Int = if (x and 2 == 0) { p, q -> max(p, q) } else { p, q -> p xor q xor x }
    val wide = x.toLong() * twice(i) { it * 3 + x }
    out[i] = pick(i, (wide shr 7).toInt()) + Counter(x).add(1).count
}

private enum class Move(val amount: Int) { UP(3), DOWN(-5), STAY(0) }

fun enums(a: IntArray, out: IntArray, n: Int) = repeat(n) { i ->
    out[i] = when (val move = Move.values()[(a[i] ushr 1) % 3]) {
        Move.UP -> i + move.amount + a[i]
        Move.DOWN -> i * move.amount - move.ordinal
        Move.STAY -> i + 100
    }
}
